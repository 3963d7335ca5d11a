/* Claims the pictures that a job will write into a folder. Their names come from the frames, so
 * another's file may have one of them. A file there is replaced only if it has our encoder's mark,
 * or if a stored row has its digest, or with --overwrite. All of these die at any other. */
#ifndef APPS_CLAIMS_H
#define APPS_CLAIMS_H

#include "apps/cli/given_frames.h"

/* Lets the rows that are stored in this file vouch for pictures. The file need not exist, and the
 * path must last until the program ends. */
void trust_rows_in(const char *path);
/* Does the same for the hidden row files of a folder. */
void trust_hidden_rows(const char *folder);

/* Makes and claims nothing, so that a sweep can check all its folders before it starts. The length
 * of a stream is not known yet, so any file that has the name of a later frame is checked. */
void check_pictures(const given_frames *given, const char *folder);
/* Checks them and claims them. A stream's are claimed one by one, with claim_picture. */
void claim_pictures(const given_frames *given, const char *folder);
void claim_picture(const char *path);

#endif
