/* Lowers expressions. Names, states and boundary rules are made of expressions too, so these files call each other. */
#ifndef PIPELINES_LOWER_LOWER_H
#define PIPELINES_LOWER_LOWER_H

#include "pipelines/lower/states.h"
#include "pipelines/lower/values.h"

/* grid.c. Parameters and the grid may refer to each other, so each is read when first needed. */
void grid_read_points(struct lowering *lowering);
void grid_read_corners(struct lowering *lowering);
bool order_is_valid(double order);
int grid_half(struct lowering *lowering, int axis);
int grid_coordinate(struct lowering *lowering, int axis);

/* names.c */
void declare_symbols(struct lowering *lowering);
struct symbol *find_symbol(const struct lowering *lowering, const char *name);
/* The parameter, field, task or index of that name, or NULL. */
const struct setting *find_definition(const struct lowering *lowering, const char *name);
void expect_free_name(const struct lowering *lowering, const struct setting *setting);
void expect_changing(const struct scope *scope, const struct expression *name);
struct value lower_name(const struct scope *scope, const struct expression *name);
struct value symbol_value(const struct scope *scope, struct symbol *symbol);
void enter_definition(struct lowering *lowering, const struct setting *setting, int layer);
void leave_definition(struct lowering *lowering);
const char *component_name(struct lowering *lowering, const struct symbol *symbol, int component, int count);

/* parameters.c */
struct value parameter_value(struct lowering *lowering, struct symbol *symbol);
struct value entry_value(struct lowering *lowering, const struct entry *entry);
struct value list_as_vector(struct lowering *lowering, const struct entry *list, const struct expression *at);

/* locals.c. Between opening and closing a block, give its names their values in order. */
struct scope open_block(const struct scope *scope, const struct expression *block, struct frame *frame);
void define_local(const struct scope *inner, struct value value);
void close_block(const struct scope *inner);
struct value lower_block(const struct scope *scope, const struct expression *block);
struct value local_value(const struct scope *scope, const struct expression *local);

/* lower.c. The first may give a list, the second gives numbers that may be complex, and the others real ones. */
struct value lower_anything(const struct scope *scope, const struct expression *expression);
struct value lower_complex(const struct scope *scope, const struct expression *expression);
struct scalar lower_scalar(const struct scope *scope, const struct expression *expression);
struct value lower_expression(const struct scope *scope, const struct expression *expression);
/* An expression, or a list of them as a vector. */
struct value lower_setting(const struct scope *scope, struct setting *setting);
struct value lower_complex_setting(const struct scope *scope, struct setting *setting);
/* A setting that gives a field a value, such as `initial`: the part of it that this field holds. */
struct value lower_for_field(const struct scope *scope, const struct symbol *field, struct setting *setting);
const struct expression *first_expression(struct setting *setting);
double expect_constant(const struct scope *scope, struct value value, const struct expression *at);
double read_number(struct lowering *lowering, struct setting *setting);
double read_positive(struct lowering *lowering, struct setting *setting);
int64_t read_whole(struct lowering *lowering, struct setting *setting, int64_t least, int64_t most);
/* An expression with one value for the whole grid. */
int lower_uniform(const struct scope *scope, struct setting *setting);
/* Refuses a shift or an operator where there is no grid to move on. */
void expect_neighbours(const struct scope *scope, const struct expression *at);
/* Records a constant that shapes the graph, so that a host's new parameter cannot change it unnoticed. */
void note_choice(struct lowering *lowering, double number);
void warn(struct lowering *lowering, const char *message);

/* operators/calls.c. Arguments are expressions in their own right, so this one call leads to a later folder. */
struct value lower_call(const struct scope *scope, const struct expression *call);

/* solves/tasks.c. So does this one, since a task's equation is such an expression. */
struct value lower_solve(const struct scope *scope, struct symbol *task);

/* input.c */
bool names_files(struct setting *initial);
struct value lower_input(struct lowering *lowering, const struct symbol *field, struct setting *initial);
/* A field's initial value, with a host program's arrays in place of any components. */
struct value with_given_arrays(struct lowering *lowering, const struct symbol *field, struct value value,
                               bool from_files);
/* From the group that names the file of one of a field's `count` components. The slot gets the field's axes. */
struct input read_input(struct lowering *lowering, const struct symbol *field, struct setting *group, int component,
                        int count, int slot);
struct input_choices read_input_choices(struct lowering *lowering, struct setting *group);
struct named_file read_input_path(struct lowering *lowering, struct setting *file);

#endif
