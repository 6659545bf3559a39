/* What the files of the module `_portable` share. */
#pragma once

#include <stdbool.h>

/* These fill the tables, and must be called first. */
void prepare_angles(void);
void prepare_powers(void);

double portable_sin(double x), portable_cos(double x), portable_tan(double x);
void portable_sincos(double x, double *sine, double *cosine);
double portable_asin(double x), portable_acos(double x), portable_atan(double x);
double portable_atan2(double y, double x);

double portable_exp(double x), portable_exp2(double x), portable_pow(double x, double y);
double portable_log(double x), portable_log10(double x);
double portable_log1p(double x), portable_expm1(double x), portable_cbrt(double x);
double portable_asinh(double x), portable_acosh(double x), portable_atanh(double x);
double portable_hypot(double x, double y);
double portable_sinh(double x), portable_cosh(double x), portable_tanh(double x);

/* Receives the name of an imported function, and the slot that holds its address. */
typedef void OnImport(void *context, const char *name, void **slot);

/* Lists the imports of the program or library that holds an address. */
void list_imports(const void *inside, OnImport *on_import, void *context);
bool write_slot(void **slot, void *value);
