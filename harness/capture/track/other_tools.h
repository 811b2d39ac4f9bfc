/* CUPTI serves one tool at a time, and the program may hold another, as PyTorch's profiler is. */
#pragma once

/* The file of a loaded library that links to CUPTI, or NULL. */
const char *other_tools_find(void);
