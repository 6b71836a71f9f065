/* CUDA_VISIBLE_DEVICES. */
#ifndef VL_VISIBLE_CARDS_H
#define VL_VISIBLE_CARDS_H

/* Fills `cards` with those of the `present` that the list names, or with all if it is NULL. Returns
 * how many, or -1 if it names one twice. */
int visible_cards(const char *list, int present, int *cards);

#endif
