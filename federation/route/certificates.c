/* The link's and the hub's are read from their files, since only nats-server uses them. */
#include "federation/route/certificates.h"

#include "common/base/pb.h"
#include "common/bus/logins.h"
#include "common/bus/tls.h"

enum {
    MEMORY_MS = 1000
};

static int64_t read_end(const char *logins, const char *name)
{
    g_autofree char *link = g_build_filename(logins, HUB_LINK_FILE, NULL);
    g_autofree char *path = g_build_filename(logins, name, NULL);

    return g_file_test(link, G_FILE_TEST_EXISTS) ? tls_read_certificate_end(path) : 0;
}

void certificates_list(struct certificates *known, Directory *listing, uint64_t now)
{
    if (now >= known->stale_at) {
        known->stale_at = now + MEMORY_MS;
        known->link_end = read_end(known->logins, LINK_CERTIFICATE_FILE);
        known->hub_end = read_end(known->logins, HUB_CERTIFICATE_FILE);
    }
    PB_SET(listing, bus_certificate_end, tls_certificate_end());
    PB_SET(listing, link_certificate_end, known->link_end);
    PB_SET(listing, hub_certificate_end, known->hub_end);
}
