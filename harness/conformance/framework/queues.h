/* A GPU starts a context two or three times as quickly if all its streams share one hardware queue.
 * That changes nothing for a case until it holds one stream and expects another to go on. */
#ifndef VL_QUEUES_H
#define VL_QUEUES_H

/* Before CUDA starts. They do nothing on the simulator, or if the user has asked for more queues.
 */
void share_one_queue(void);
void keep_queues_apart(void);

/* If the streams share a queue, ends the process with the verdict below, for a second try. */
void need_queues_apart(void);
#define LACKS_QUEUES "lacks queues"

#endif
