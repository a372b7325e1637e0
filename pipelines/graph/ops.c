/* The meaning of each arithmetic operation. */
#include "pipelines/graph/graph.h"
#include "support/random.h"

#include <math.h>

/* Checkpoints and tuning results know a program by a hash of these names, so they must stay. */
static const struct op_facts facts[OP_COUNT] = {
    [OP_NONE] = {"none", 0, 0},
    [OP_CONSTANT] = {"constant", 0, 0},
    [OP_PARAMETER] = {"parameter", 0, 0},
    [OP_CLOCK] = {"clock", 0, 0},
    [OP_HALF] = {"half", 0, 0},
    [OP_INDEX] = {"index", 0, 0},
    [OP_GEOMETRY] = {"geometry", 0, 0},
    [OP_FIELD] = {"field", 0, 0},
    [OP_MAP] = {"map", 1, 0},
    [OP_WALL] = {"wall", 3, 0},
    [OP_PIN] = {"pin", 3, 0},
    [OP_HOLD] = {"hold", 1, 0},
    [OP_TERMS] = {"terms", 1, 0},
    [OP_FOLD] = {"fold", 1, 0},
    [OP_UNKNOWN] = {"unknown", 0, 0},
    [OP_OPERAND] = {"operand", 1, 0},
    [OP_OPERANDS] = {"operands", 2, 0},
    [OP_SOLUTION] = {"solution", 1, 0},
    [OP_RESTRICT] = {"restrict", 1, 0},
    [OP_PROLONG] = {"prolong", 1, 0},
    [OP_CORRELATE] = {"correlate", 1, 0},
    [OP_SUM] = {"sum", 1, 0},
    [OP_LARGEST] = {"largest", 1, 0},
    [OP_PROBE] = {"probe", 3, 0},
    [OP_PLACE] = {"place", 3, 0},
    [OP_POINTS] = {"points", 3, 0},
    [OP_SPREAD] = {"spread", 3, 0},
    [OP_AMOUNTS] = {"amounts", 2, 0},
    [OP_RECORD] = {"record", 1, 0},
    [OP_PROFILE] = {"profile", 0, 1},
    [OP_AT] = {"at", 2, 0},
    [OP_TABLE] = {"table", 1, 40},
    [OP_RANK] = {"rank", 1, 0},
    [OP_ROW] = {"row", 1, 6},
    [OP_CONVERT] = {"convert", 1, 2},
    [OP_NEGATE] = {"-", 1, 0},
    [OP_ADD] = {"+", 2, 1},
    [OP_SUBTRACT] = {"-", 2, 1},
    [OP_MULTIPLY] = {"*", 2, 1},
    [OP_SCALE] = {"*", 2, 1},
    [OP_DIVIDE] = {"/", 2, 12},
    [OP_CALL] = {"call", 2, 16},
    [OP_GATHER] = {"gather", 1, 3},
    [OP_QUOTIENT] = {"quotient", 3, 5},
    [OP_FMA] = {"fma", 3, 1},
    [OP_SELECT] = {"select", 3, 1},
    [OP_LESS] = {"<", 2, 1},
    [OP_AT_MOST] = {"<=", 2, 1},
    [OP_EQUAL] = {"==", 2, 1},
    [OP_UNEQUAL] = {"!=", 2, 1},
    [OP_AND] = {"&&", 2, 1},
    [OP_OR] = {"||", 2, 1},
    [OP_RANDOM] = {"random", 2, 30},
    [OP_MIN] = {"min", 2, 2},
    [OP_MAX] = {"max", 2, 2},
    [OP_ABS] = {"abs", 1, 0},
    [OP_SIGN] = {"sign", 1, 2},
    [OP_FLOOR] = {"floor", 1, 2},
    [OP_CEIL] = {"ceil", 1, 2},
    [OP_MOD] = {"mod", 2, 20},
    [OP_SQRT] = {"sqrt", 1, 14},
    [OP_CBRT] = {"cbrt", 1, 40},
    [OP_EXP] = {"exp", 1, 20},
    [OP_LOG] = {"log", 1, 35},
    [OP_LOG10] = {"log10", 1, 35},
    [OP_SIN] = {"sin", 1, 30},
    [OP_COS] = {"cos", 1, 30},
    [OP_TAN] = {"tan", 1, 50},
    [OP_ASIN] = {"asin", 1, 50},
    [OP_ACOS] = {"acos", 1, 50},
    [OP_ATAN] = {"atan", 1, 50},
    [OP_ATAN2] = {"atan2", 2, 60},
    [OP_SINH] = {"sinh", 1, 50},
    [OP_COSH] = {"cosh", 1, 50},
    [OP_TANH] = {"tanh", 1, 50},
    [OP_ERF] = {"erf", 1, 60},
    [OP_ERFC] = {"erfc", 1, 80},
    [OP_POW] = {"pow", 2, 100},
    [OP_HYPOT] = {"hypot", 2, 30},
};

const struct op_facts *op_facts(enum op op) { return &facts[op]; }

static double modulo(double a, double b) {
  double rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest + 0.0;
}

static double apply_in_double(enum op op, double a, double b, double c) {
  static double (*const unary[OP_COUNT])(double) = {
      [OP_ABS] = fabs,  [OP_FLOOR] = floor, [OP_CEIL] = ceil,   [OP_SQRT] = sqrt, [OP_CBRT] = cbrt,
      [OP_EXP] = exp,   [OP_LOG] = log,     [OP_LOG10] = log10, [OP_SIN] = sin,   [OP_COS] = cos,
      [OP_TAN] = tan,   [OP_ASIN] = asin,   [OP_ACOS] = acos,   [OP_ATAN] = atan, [OP_SINH] = sinh,
      [OP_COSH] = cosh, [OP_TANH] = tanh,   [OP_ERF] = erf,     [OP_ERFC] = erfc};
  switch (op) {
  case OP_NEGATE: return -a;
  case OP_ADD: return a + b;
  case OP_SUBTRACT: return a - b;
  case OP_MULTIPLY:
  case OP_SCALE: return a * b;
  case OP_DIVIDE: return a / b;
  case OP_FMA: return fma(a, b, c);
  case OP_SELECT: return a != 0 ? b : c;
  case OP_LESS: return a < b;
  case OP_AT_MOST: return a <= b;
  case OP_EQUAL: return a == b;
  case OP_UNEQUAL: return a != b;
  case OP_AND: return a != 0 && b != 0;
  case OP_OR: return a != 0 || b != 0;
  case OP_RANDOM: return st_random(a, b);
  case OP_MIN: return a < b || isnan(a) ? a : b;
  case OP_MAX: return a > b || isnan(a) ? a : b;
  case OP_SIGN: return a > 0 ? 1 : a < 0 ? -1 : a;
  case OP_MOD: return modulo(a, b);
  case OP_ATAN2: return atan2(a, b);
  case OP_POW: return pow(a, b);
  case OP_HYPOT: return hypot(a, b);
  default: return unary[op] ? unary[op](a) : a;
  }
}

/* One correction makes the product with the inverse the correctly rounded quotient (Brisebarre, Muller and Raina,
 * 2004), short of underflow. Zeros and infinities need none, and would not survive it. */
static double quotient(bool single, double a, double b, double inverse) {
  double rough = op_apply(OP_MULTIPLY, single, a, inverse, 0);
  double exact = op_apply(OP_FMA, single, op_apply(OP_FMA, single, -b, rough, a), inverse, rough);
  return fabs(exact) > 0 ? exact : rough;
}

/* Rounding a double result gives the correctly rounded single one for + - * / and sqrt, but not for fma. */
double op_apply(enum op op, bool single, double a, double b, double c) {
  if (op == OP_QUOTIENT) return quotient(single, a, b, c);
  if (!single) return apply_in_double(op, a, b, c);
  return op == OP_FMA ? fmaf((float)a, (float)b, (float)c) : (float)apply_in_double(op, a, b, c);
}

void evaluate_uniform(const struct graph *graph, int id, const double *clock, double *values) {
  const struct node *node = node_at(graph, id);
  const int *args = node->args;
  if (node->variation <= FIXED) values[id] = node->value;
  else if (node->op == OP_CLOCK) values[id] = clock[node->entry];
  else if (node->op >= OP_CONVERT)
    values[id] = node_apply(graph, node, values[args[0]], values[args[1]], values[args[2]]);
}
