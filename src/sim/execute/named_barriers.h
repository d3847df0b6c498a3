#pragma once

#include "sim/machine.h"

Executor start_named_barrier, join_named_barrier, leave_named_barrier, signal_named_barrier, wait_at_named_barrier;
