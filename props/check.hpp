// The library's entry: include this, make a System, and search, sample or replay it.
#pragma once

#include "props/sample.hpp"
#include "run/engine.hpp"
#include "run/replay.hpp"
#include "search/search.hpp"
