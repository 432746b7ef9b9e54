// layout.c: the arithmetic of the two layouts.
#include "compiler/plan/layout.h"

View layout_of(const Plan *plan, SymbolId symbol) {
    return (View){.stride = !(plan->symbols[symbol].flags & SYMBOL_WHOLE)};
}

static uint32_t flat_count(const Plan *plan, const Type *type) {
    uint32_t count = 1;
    for (; type->kind == KIND_ARRAY; type = plan_type(plan, type->element))
        count *= layout_length(type);
    return count;
}

uint32_t layout_enter(const Plan *plan, const Type *array, View *view) {
    const Type *element = plan_type(plan, array->element);
    if (!view->stride)
        return element->size;
    uint32_t rows = view->rows ? view->rows : flat_count(plan, array);
    uint32_t step = view->stride * flat_count(plan, element);
    *view =
        element->kind == KIND_ARRAY ? (View){view->stride, rows} : (View){view->stride * rows, 0};
    return step;
}

static void fill_offsets(const Plan *plan, const Type *type, View view, uint32_t start,
                         uint32_t *offsets) {
    if (type->kind == KIND_ARRAY) {
        const Type *element = plan_type(plan, type->element);
        uint32_t step = layout_enter(plan, type, &view);
        for (uint32_t i = 0; i < layout_length(type); i++)
            fill_offsets(plan, element, view, start + i * step,
                         offsets + (size_t)i * element->size);
    } else if (type->kind == KIND_RECORD) {
        for (uint32_t i = 0; i < type->fields.count; i++) {
            const Field *field = &type->fields.items[i];
            fill_offsets(plan, plan_type(plan, field->type), view,
                         start + field->offset * view_stride(view), offsets + field->offset);
        }
    } else {
        for (uint32_t i = 0; i < type->size; i++)
            offsets[i] = start + i * view_stride(view);
    }
}

uint32_t *layout_offsets(const Plan *plan, Arena *arena, TypeId type, View view) {
    uint32_t *offsets = arena_take(arena, sizeof *offsets * plan_type(plan, type)->size);
    fill_offsets(plan, plan_type(plan, type), view, 0, offsets);
    return offsets;
}

bool layout_has_array(const Plan *plan, TypeId id) {
    const Type *type = plan_type(plan, id);
    for (uint32_t i = 0; i < type->fields.count; i++)
        if (layout_has_array(plan, type->fields.items[i].type))
            return true;
    return type->kind == KIND_ARRAY || type->kind == KIND_OPEN_ARRAY;
}
