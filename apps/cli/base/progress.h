/* Shows progress on stderr once work has lasted a while. A terminal gets a bar, and a log gets a
 * line now and then. */
#ifndef APPS_PROGRESS_H
#define APPS_PROGRESS_H

void progress_show(double share_done);
void progress_clear(void);

#endif
