/* The threads of one step of one world. */
#pragma once

#include "bindings/call.h"
#include "crew.h"

Crew *start_crew(int thread_count);
void dismiss_crew(Crew *crew);
