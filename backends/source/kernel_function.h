#pragma once

#include "plan/plan.h"

namespace ingot {

/// A kernel under construction, in any language: the lines of its body, and the sizes and pointers
/// that have become its parameters.
class KernelFunction {
 public:
  /// An indented block, which ends with this object.
  class Scope {
   public:
    explicit Scope(KernelFunction& function) : function_(function) { ++function_.depth_; }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { --function_.depth_; }

   private:
    KernelFunction& function_;
  };

  Plan& plan() const { return plan_; }

  template <class... Args>
  void line(fmt::format_string<Args...> text, Args&&... args) {
    body_ +=
        std::string(indent_ * depth_, ' ') + fmt::format(text, std::forward<Args>(args)...) + '\n';
  }
  const std::string& body() const { return body_; }
  /// Empties the body, and returns it with more levels of indentation.
  std::string take_body(int levels);

  /// The sizes, then the pointers.
  std::vector<std::string> parameter_names() const;
  /// What a step passes for them.
  KernelCall call(std::string kernel, std::string config) const;

 protected:
  KernelFunction(Plan& plan, size_t indent) : plan_(plan), indent_(indent) {}

  /// These two give the name of the parameter. A size has only one.
  std::string size_parameter(const Dim& size, const std::string& wanted_name = "");
  std::string pointer_parameter(const std::string& wanted_name, const KernelCall::Pointer& pointer);
  /// The rest of the body is one block.
  void open_block() { ++depth_; }

  Plan& plan_;
  std::vector<Dim> sizes_;
  std::vector<KernelCall::Pointer> pointers_;
  std::vector<std::string> size_names_, pointer_names_;

 private:
  size_t indent_, depth_ = 1;
  std::string body_;
};

/// Names kernels after their steps, and gives equal kernels one name.
class KernelNames {
 public:
  struct Entry {
    std::string name;
    bool is_new;
  };
  /// `text` is all that tells the kernel from others.
  Entry find_or_add(const Step& step, const std::string& text);

 private:
  std::map<std::string, std::string> by_text_;
};

/// The text of the comment above a step's kernel.
std::string describe_step(const Step& step);
/// How a run's error names a step.
std::string origin_in_errors(const Step& step);

}  // namespace ingot
