/* Marks what the shared library exports. Everything else in it is hidden. */
#ifndef TRANSOM_EXPORT_H
#define TRANSOM_EXPORT_H

#define TRANSOM_API __attribute__((visibility("default")))

#endif
