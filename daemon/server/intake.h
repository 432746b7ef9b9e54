// intake.h: decides when and where a body is read, so that no tenant keeps the loop from others.
#pragma once
#include "daemon/server/exchange.h"

// NULL if it cannot start.
Intake *intake_open(Server *server);
// It must be empty. NULL is allowed.
void intake_close(Intake *intake);

// Returns false if the exchange may go on now. Otherwise `exchange_resume` is called later, on the
// main thread, and the protocol's `read` may have run by then.
bool intake_defers(Intake *intake, Exchange *exchange);
// Calls `finished` after a pause, so that a client that ignores Retry-After costs little.
void intake_delay_refusal(Intake *intake, Exchange *exchange);
