// The C++ API. docs/cpp-api.md lists what is public; other names that come along may change.
#pragma once

#include "compiler/compile.h"
#include "compiler/replace_weights.h"
#include "compiler/verify.h"
#include "frontends/model.h"
#include "frontends/npy.h"
#include "graph/graph.h"
#include "graph/interpreter.h"
#include "graph/printer.h"
#include "ops/builders.h"
