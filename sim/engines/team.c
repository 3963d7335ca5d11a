#include "sim/engines/team.h"

#include "sim/settings/options.h"

#ifdef _OPENMP

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct team_leader {
    pid_t process;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    enum { TEAM_IDLE, TEAM_WORKING, TEAM_LEAVING } state;
    unsigned size, n_wanted, n_used;
    team_work work;
};

bool has_openmp(void) {
    return true;
}

/* The number in one of the first two fields of a file, or 0. */
static long read_field(const char *path, int field) {
    char text[64] = "", *rest = text;
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    long value = fgets(text, sizeof text, file) ? strtol(text, &rest, 10) : 0;
    fclose(file);
    return field ? strtol(rest, NULL, 10) : value;
}

unsigned default_threads(void) {
    long n_threads = omp_get_max_threads();
    long quota = read_field("/sys/fs/cgroup/cpu.max", 0);
    long period = read_field("/sys/fs/cgroup/cpu.max", 1);
    if (quota <= 0) {
        quota = read_field("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", 0);
        period = read_field("/sys/fs/cgroup/cpu/cpu.cfs_period_us", 0);
    }
    if (quota > 0 && period > 0 && !getenv("OMP_NUM_THREADS"))
        n_threads = MIN(n_threads, (quota + period - 1) / period);
    return (unsigned)MIN(n_threads, MAX_THREADS);
}

static void *wait_at_gate(void *gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* libgomp ends the process if it cannot make a thread, so they are first made here. Where they run
 * out, half are left to the rest of the program. */
static unsigned count_possible_threads(unsigned n_wanted) {
    pthread_t threads[MAX_THREADS];
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    unsigned n_made = 0;
    pthread_mutex_lock(&gate);
    while (n_made < n_wanted && pthread_create(&threads[n_made], NULL, wait_at_gate, &gate) == 0)
        n_made++;
    pthread_mutex_unlock(&gate);
    for (unsigned i = 0; i < n_made; i++)
        pthread_join(threads[i], NULL);
    return n_made == n_wanted ? n_made : n_made / 2;
}

/* Every region has the same size, so libgomp makes its threads only once. */
static void work_together(struct team_leader *leader) {
#pragma omp parallel num_threads(leader->size)
    {
        unsigned thread = (unsigned)omp_get_thread_num();
        if (thread == 0)
            leader->n_used = MIN((unsigned)omp_get_num_threads(), leader->n_wanted);
        if (thread < leader->n_wanted)
            leader->work.work(leader->work.context, false);
    }
}

static void *lead(void *context) {
    struct team_leader *leader = context;
    pthread_mutex_lock(&leader->lock);
    while (leader->state != TEAM_LEAVING) {
        if (leader->state == TEAM_IDLE) {
            pthread_cond_wait(&leader->changed, &leader->lock);
            continue;
        }
        pthread_mutex_unlock(&leader->lock);
        work_together(leader);
        pthread_mutex_lock(&leader->lock);
        leader->state = TEAM_IDLE;
        pthread_cond_broadcast(&leader->changed);
    }
    pthread_mutex_unlock(&leader->lock);
    return NULL;
}

static struct team_leader *start_leader(unsigned most_threads) {
    struct team_leader *leader = malloc(sizeof *leader);
    if (!leader)
        return NULL;
    *leader = (struct team_leader){getpid(), .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .changed = PTHREAD_COND_INITIALIZER,
                                   .size = count_possible_threads(most_threads)};
    if (leader->size > 1 && pthread_create(&leader->thread, NULL, lead, leader) == 0)
        return leader;
    free(leader);
    return NULL;
}

void team_stop(thread_team *team) {
    struct team_leader *leader = team->leader;
    if (leader && leader->process == getpid()) {
        pthread_mutex_lock(&leader->lock);
        leader->state = TEAM_LEAVING;
        pthread_cond_broadcast(&leader->changed);
        pthread_mutex_unlock(&leader->lock);
        pthread_join(leader->thread, NULL);
    }
    free(leader);
    team->leader = NULL;
}

/* Called, and returns, with the lock held. */
static void await_work(struct team_leader *leader) {
    const long watch_nanoseconds = 20000000, second = 1000000000;
    while (leader->state == TEAM_WORKING) {
        if (leader->work.watch) {
            pthread_mutex_unlock(&leader->lock);
            leader->work.watch(leader->work.context);
            pthread_mutex_lock(&leader->lock);
        }
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + watch_nanoseconds) / second;
        until.tv_nsec = (until.tv_nsec + watch_nanoseconds) % second;
        if (leader->state == TEAM_WORKING)
            pthread_cond_timedwait(&leader->changed, &leader->lock, &until);
    }
}

unsigned team_run(thread_team *team, unsigned n_wanted, team_work work) {
    n_wanted = MIN(n_wanted, team->most_threads);
    if (team->leader && team->leader->process != getpid())
        team_stop(team);
    if (n_wanted > 1 && !team->leader)
        team->leader = start_leader(team->most_threads);
    struct team_leader *leader = team->leader;
    if (n_wanted <= 1 || !leader) {
        work.work(work.context, true);
        return 1;
    }
    pthread_mutex_lock(&leader->lock);
    leader->work = work;
    leader->n_wanted = n_wanted;
    leader->state = TEAM_WORKING;
    pthread_cond_broadcast(&leader->changed);
    await_work(leader);
    pthread_mutex_unlock(&leader->lock);
    return leader->n_used;
}

#else

bool has_openmp(void) {
    return false;
}

unsigned default_threads(void) {
    return 1;
}

unsigned team_run(thread_team *team, unsigned n_wanted, team_work work) {
    (void)team, (void)n_wanted;
    work.work(work.context, true);
    return 1;
}

void team_stop(thread_team *team) {
    (void)team;
}

#endif
