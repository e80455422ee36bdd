/* Carries calls to the fake, over one Unix socket for each thread.
 *
 * While a thread waits for its result, it does what the fake asks of it, such as reading memory or
 * running a callback. host/connection.py is the other end, and describes the messages. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum kind {
    HELLO, CALL, REPLY, RETURN, READ, READ_STRING, WRITE, RESERVE, SHARE, UNSHARE, CALL_BACK,
    TAKE_FILE, GIVE_DESCRIPTOR, PRINT
};

struct message {
    uint64_t kind, a, b, c, size;
};

#define CANNOT_RUN 125
#define SMALLEST_PAGE 4096
#define CALLBACK_WORDS 8
/* A registered page lies in the memory file at its own address. The rest is a hole. */
#define ADDRESS_SPACE (1ULL << 57)

static pthread_mutex_t joining = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t idle_socket; /* one more than the descriptor, or NULL */
static uint64_t program_number;
static int memory_file = -1, lifeline = -1, has_shared;

void give_up(const char *problem)
{
    dprintf(2, "%s: %s\n", program_invocation_short_name, problem);
    _exit(CANNOT_RUN);
}

doca_error_t explain(doca_error_t error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fprintf(stderr, "%s: note: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return error;
}

static void __attribute__((noreturn)) lost(void)
{
    give_up("the fake has gone, or its socket was closed by this program");
}

static void put(int socket, const void *data, size_t size)
{
    while (size) {
        ssize_t sent = send(socket, data, size, MSG_NOSIGNAL);

        if (sent < 0 && errno != EINTR)
            lost();
        if (sent > 0)
            data = (const char *)data + sent, size -= sent;
    }
}

static void get(int socket, void *data, size_t size)
{
    while (size) {
        ssize_t got = recv(socket, data, size, 0);

        if (!got || (got < 0 && errno != EINTR))
            lost();
        if (got > 0)
            data = (char *)data + got, size -= got;
    }
}

static void reply(int socket, uint64_t value, const void *data, size_t size)
{
    put(socket, &(struct message){REPLY, value, .size = size}, sizeof(struct message));
    put(socket, data, size);
}

/* Send a descriptor or, given -1, receive one. It travels with one byte. */
static int pass_descriptor(int socket, int descriptor)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct iovec byte = {&(char){0}, 1};
    struct msghdr message = {
        .msg_iov = &byte, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control,
    };
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    ssize_t count;

    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &descriptor, sizeof(int));
    do
        count = descriptor < 0 ? recvmsg(socket, &message, MSG_CMSG_CLOEXEC)
                               : sendmsg(socket, &message, MSG_NOSIGNAL);
    while (count < 0 && errno == EINTR);
    if (count != 1)
        lost();
    memcpy(&descriptor, CMSG_DATA(header), sizeof(int));
    return descriptor;
}

/* A bad pointer crashes here, as it would in a real library, and not halfway through a message. */
static void *touch(uint64_t address, size_t size, int writing)
{
    for (size_t at = 0; at < size; at += SMALLEST_PAGE - (address + at) % SMALLEST_PAGE) {
        volatile char *byte = (char *)(address + at);
        char value = *byte;

        if (writing)
            *byte = value;
    }
    return (void *)address;
}

static void introduce_process(int socket)
{
    int ends[2];

    memory_file = memfd_create("doca_py", MFD_CLOEXEC);
    /* The file ends in data, so that a search for data never fails. */
    if (memory_file < 0 || pwrite(memory_file, "", 1, ADDRESS_SPACE) != 1 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        give_up("cannot make the file for registered memory: see `ulimit -f` and `ulimit -n`");
    put(socket, sdk_key, strlen(sdk_key));
    put(socket, struct_offsets, struct_offsets_size);
    pass_descriptor(socket, memory_file);
    pass_descriptor(socket, ends[1]);
    close(ends[1]);
    lifeline = ends[0];
    watch_signals();
}

/* Nothing is ever sent on the lifeline, so its only event is that the fake has gone. */
static void die_with_the_fake(void)
{
    fcntl(lifeline, F_SETOWN, getpid());
    fcntl(lifeline, F_SETSIG, SIGKILL);
    fcntl(lifeline, F_SETFL, O_ASYNC);
}

static int connect_to_fake(void)
{
    const char *path = getenv("DOCA_PY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct message hello = {HELLO, .b = (uint64_t)&registered_apps, .c = syscall(SYS_gettid)};
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (!path)
        give_up("this program was built with doca_py's stand-in SDK, and cannot use a card. "
                "Start it with `doca-py run -- PROGRAM`");
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    while (connect(connection, (struct sockaddr *)&address, sizeof address))
        if (errno != EINTR)
            give_up("cannot reach the fake. It serves one user, and ends with `doca-py run`");
    pthread_mutex_lock(&joining);
    hello.a = program_number;
    hello.size = program_number ? 0 : strlen(sdk_key) + struct_offsets_size;
    put(connection, &hello, sizeof hello);
    if (!program_number) {
        introduce_process(connection);
        get(connection, &hello, sizeof hello);
        if (!(program_number = hello.a))
            give_up("its stand-in SDK is from another version of doca_py. "
                    "Run `doca-py sdk DIR` again, and rebuild");
        die_with_the_fake();
    }
    pthread_mutex_unlock(&joining);
    add_signal_stack();
    return connection;
}

/* A socket is in one call at a time. A signal handler that interrupts the call gets another. */
static int take_socket(void)
{
    int socket = (int)(intptr_t)pthread_getspecific(idle_socket) - 1;

    pthread_setspecific(idle_socket, NULL);
    return socket < 0 ? connect_to_fake() : socket;
}

static void close_socket(void *stored)
{
    if (stored)
        close((int)(intptr_t)stored - 1);
}

static void leave_socket(int socket)
{
    close_socket(pthread_getspecific(idle_socket));
    pthread_setspecific(idle_socket, (void *)(intptr_t)(socket + 1));
}

/* Every callback takes integers and pointers only, so one type serves for all. */
static void call_back(int socket, const struct message *request)
{
    typedef uint64_t word;
    word w[CALLBACK_WORDS] = {0};

    get(socket, w, request->size);
    leave_socket(socket);
    ((void (*)(word, word, word, word, word, word, word, word))request->a)(
        w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
    reply(take_socket(), 0, NULL, 0);
}

static void take_file(int socket, FILE *file)
{
    int is_open = !fflush(file) && fcntl(fileno(file), F_GETFD) >= 0;

    reply(socket, is_open, NULL, 0);
    if (is_open)
        pass_descriptor(socket, fileno(file));
}

static void print(int socket, size_t size)
{
    char text[size];

    get(socket, text, size);
    fwrite(text, 1, size, stderr);
}

static void obey(int socket, const struct message *request)
{
    uint64_t a = request->a, b = request->b;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

    switch (request->kind) {
    case READ:
        return reply(socket, 0, touch(a, b, 0), b);
    case READ_STRING:
        return reply(socket, 0, (char *)a, strlen((char *)a));
    case WRITE:
        return get(socket, touch(a, request->size, 1), request->size);
    case RESERVE:
        return reply(socket, (uint64_t)mmap(NULL, a, PROT_READ | PROT_WRITE, flags, -1, 0), NULL, 0);
    case SHARE:
        has_shared = 1;
        return reply(socket, share_pages((char *)a, b, request->c, memory_file), NULL, 0);
    case UNSHARE:
        return reply(socket, unshare_pages((char *)a, b, request->c, memory_file), NULL, 0);
    case CALL_BACK:
        return call_back(socket, request);
    case TAKE_FILE:
        return take_file(socket, a ? (FILE *)a : stdout);
    case GIVE_DESCRIPTOR:
        return reply(socket, pass_descriptor(socket, -1), NULL, 0);
    case PRINT:
        return print(socket, request->size);
    }
}

uint64_t forward(const char *function, const void *site, const uint64_t *words, size_t count)
{
    size_t length = strlen(function), size = count * sizeof *words;
    struct message message = {CALL, (uint64_t)site, count, .size = size + length};
    char whole[sizeof message + size + length];
    int before = errno, socket;

    /* The device prints to the same descriptor, and a program that is stopped loses its buffer. */
    if (site && !ftrylockfile(stdout)) {
        fflush(stdout);
        funlockfile(stdout);
    }
    socket = take_socket();
    memcpy(mempcpy(mempcpy(whole, &message, sizeof message), words, size), function, length);
    put(socket, whole, sizeof whole);
    for (get(socket, &message, sizeof message); message.kind != RETURN;
         get(socket, &message, sizeof message))
        obey(socket, &message);
    leave_socket(socket);
    errno = message.b ? (int)message.b : before;
    return message.a;
}

/* A child must get copies of registered pages, so they are private for the time of the fork. */
static __thread int is_forking;

static void before_fork(void)
{
    if ((is_forking = has_shared))
        forward("before_fork", NULL, &(uint64_t){0}, 0);
}

static void after_fork_in_parent(void)
{
    if (is_forking)
        forward("after_fork", NULL, &(uint64_t){0}, 0);
}

static void after_fork_in_child(void)
{
    leave_socket(-1);
    if (program_number)
        close(lifeline), close(memory_file);
    program_number = has_shared = 0;
    pthread_mutex_init(&joining, NULL);
}

static void __attribute__((constructor)) set_up(void)
{
    pthread_key_create(&idle_socket, close_socket);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* rdma-core's own header turns ibv_reg_mr into this. */
struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
                                unsigned int access)
{
    const char *function = iova == (uint64_t)addr ? "ibv_reg_mr" : "ibv_reg_mr_iova";
    uint64_t words[] = {(uint64_t)pd, (uint64_t)addr, length, access, 0};

    if (iova != (uint64_t)addr)
        words[3] = iova, words[4] = access;
    return (struct ibv_mr *)forward(function, __builtin_return_address(0), words, 5);
}
