/* Progress on stderr, once work has lasted a while: a bar on a terminal, and a rare line in a log.
 */
#ifndef APPS_PROGRESS_H
#define APPS_PROGRESS_H

void progress_show(double share_done);
void progress_clear(void);

#endif
