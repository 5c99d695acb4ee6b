# Writes ingot.h and all that it includes from ROOT into OUTPUT/ingot/. Their includes get the prefix
# `ingot/`, so that a user's own "graph/graph.h" is not taken for ingot's.
function(collect_header source path)
  file(READ "${ROOT}/${source}" text)
  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  string(REPLACE "#include \"" "#include \"ingot/" text "${text}")
  file(WRITE "${OUTPUT}/ingot/${path}" "${text}")
  list(TRANSFORM includes REPLACE "#include \"" "")
  foreach(included IN LISTS includes)
    if(NOT EXISTS "${OUTPUT}/ingot/${included}")
      collect_header(${included} ${included})
    endif()
  endforeach()
endfunction()

file(REMOVE_RECURSE "${OUTPUT}")
collect_header(include/ingot/ingot.h ingot.h)
