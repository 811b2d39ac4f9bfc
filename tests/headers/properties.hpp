// What must hold of every header, with a GPU or without. Each gives whether it does, and prints
// what it found if not.
#pragma once

#include <vector>

struct Property {
    const char *name;
    bool (*holds)();
};

std::vector<Property> properties();
