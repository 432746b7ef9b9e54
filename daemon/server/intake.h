// intake.h: a thread that reads large bodies, so that they hold up only each other.
#pragma once
#include "daemon/server/exchange.h"

// NULL if it cannot start.
Intake *intake_open(Server *server);
// It must be empty. NULL is allowed.
void intake_close(Intake *intake);
// Runs the protocol's `read`, and later `exchange_resume` on the main thread.
void intake_submit(Intake *intake, Exchange *exchange);
