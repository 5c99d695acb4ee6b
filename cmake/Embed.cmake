# Run with -P. Writes OUTPUT, which defines embedded_files() with the FILES below ROOT.
set(entries "")
foreach(path IN LISTS FILES)
  file(READ ${ROOT}/${path} text)
  string(APPEND entries "      {\"${path}\", R\"ingot_file(${text})ingot_file\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"graph/embedded_files.h\"

const std::map<std::string_view, std::string_view>& ingot::embedded_files() {
  static const std::map<std::string_view, std::string_view> files{
${entries}  };
  return files;
}
")
