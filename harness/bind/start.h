#pragma once

/* Runs the command line, which is in Lua, and returns the exit status. */
int bind_main(int argc, char **argv);
