/* DWARF packages: the file PROGRAM.dwp, into which dwp gathers the .dwo files of -gsplit-dwarf.
 *
 * The binary has only a skeleton of each compilation unit, with an id. The package's index lists,
 * for each id, the unit's share of every section. libdw reads packages only from 0.191 on, and only
 * beside the file that it was given. So a unit's shares are copied into a .dwo file in memory, and
 * libdw is led to that. */
#pragma once

#include "symbols/elf/image.h"

/* Takes over `fd`. Returns NULL if that is no package. */
struct wp_package *wp_package_new(int fd);
void wp_package_free(struct wp_package *package);

/* Joins the skeleton `unit`, of the file `binary`, to its entries in the package, if that has them.
 * It must come before anything else asks libdw for them. Returns the bytes that this takes. */
size_t wp_package_attach(const struct wp_package *package, const struct wp_image *binary,
                         Dwarf_Die *unit);
