// Tries the properties of tests/headers on the GPU, and prints a line for each.
#include "properties.hpp"

#include <cstdio>

int main()
{
    for (const Property &property : properties())
        std::printf("%s %s\n", property.holds() ? "holds" : "FAILS", property.name);
}
