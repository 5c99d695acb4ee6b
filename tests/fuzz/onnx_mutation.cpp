#include "tests/fuzz/onnx_mutation.h"

#include <onnx/onnx_pb.h>

#include <cmath>
#include <cstring>
#include <random>

namespace ingot::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

class OnnxMutator {
 public:
  OnnxMutator(Message& model, unsigned seed) : random_(seed) { collect(model); }

  void mutate() {
    if (places_.empty()) return;
    const auto [message, field, index] = any_of(places_);
    const auto& fields = *message->GetReflection();
    if (random_() % 6 == 0) return remove(*message, field, index);
    // A repeated field gets one more element, which then may take the place of the chosen one.
    const bool is_list = field->is_repeated();
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT64:
        is_list ? fields.AddInt64(message, field, integer())
                : fields.SetInt64(message, field, integer());
        break;
      case FieldDescriptor::CPPTYPE_INT32: {
        const auto number = static_cast<int32_t>(integer());
        is_list ? fields.AddInt32(message, field, number) : fields.SetInt32(message, field, number);
        break;
      }
      case FieldDescriptor::CPPTYPE_FLOAT: {
        const auto number = any_of<float>({0, -1, 0.5F, 1e30F, NAN, INFINITY});
        is_list ? fields.AddFloat(message, field, number) : fields.SetFloat(message, field, number);
        break;
      }
      case FieldDescriptor::CPPTYPE_STRING:
        is_list ? fields.AddString(message, field, any_of(texts_))
                : fields.SetString(message, field, changed_text(*message, field));
        break;
      case FieldDescriptor::CPPTYPE_MESSAGE:
        if (is_list)
          fields.AddMessage(message, field)
              ->CopyFrom(fields.GetRepeatedMessage(*message, field, index));
        return;
      default: return;
    }
    if (is_list && random_() % 4 != 0) remove(*message, field, index);
  }

 private:
  struct Place {
    Message* message;
    const FieldDescriptor* field;
    int index;
  };

  void collect(Message& message) {
    const auto& fields = *message.GetReflection();
    std::vector<const FieldDescriptor*> present;
    fields.ListFields(message, &present);
    for (const FieldDescriptor* field : present) {
      const bool is_list = field->is_repeated();
      for (int i = 0; i < (is_list ? std::min(fields.FieldSize(message, field), 24) : 1); ++i) {
        places_.push_back({&message, field, i});
        if (field->type() == FieldDescriptor::TYPE_STRING)
          texts_.push_back(is_list ? fields.GetRepeatedString(message, field, i)
                                   : fields.GetString(message, field));
        if (field->type() == FieldDescriptor::TYPE_MESSAGE)
          collect(is_list ? *fields.MutableRepeatedMessage(&message, field, i)
                          : *fields.MutableMessage(&message, field));
      }
    }
  }

  static void remove(Message& message, const FieldDescriptor* field, int index) {
    const auto& fields = *message.GetReflection();
    if (!field->is_repeated()) return fields.ClearField(&message, field);
    fields.SwapElements(&message, field, index, fields.FieldSize(message, field) - 1);
    fields.RemoveLast(&message, field);
  }

  /// Another text of the model; in a tensor's bytes, another 64-bit element.
  std::string changed_text(const Message& message, const FieldDescriptor* field) {
    std::string text = message.GetReflection()->GetString(message, field);
    const int64_t number = integer();
    if (field->name() != "raw_data" || text.size() < sizeof number) return any_of(texts_);
    std::memcpy(&text[random_() % (text.size() / sizeof number) * sizeof number], &number,
                sizeof number);
    return text;
  }

  int64_t integer() {
    if (random_() % 4 != 0) return static_cast<int64_t>(random_() % 28) - 4;
    return any_of<int64_t>(
        {-1, 0, 1 << 16, INT32_MAX, INT32_MIN, int64_t{1} << 40, INT64_MAX, INT64_MIN});
  }

  template <class T>
  T any_of(const std::vector<T>& items) {
    return items[random_() % items.size()];
  }

  std::minstd_rand random_;
  std::vector<Place> places_;
  std::vector<std::string> texts_{""};
};

}  // namespace

std::string mutate_onnx(const std::string& bytes, unsigned seed) {
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes)) return "";
  OnnxMutator(model, seed).mutate();
  return model.SerializeAsString();
}

}  // namespace ingot::fuzz
