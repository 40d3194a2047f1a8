/* The stored form of a JobSpec. */
#include "tests/unit/cluster/rig.h"

#include "cluster/job/spec.h"

static const char conf[] = "ClusterName=test\n"
                           "NodeName=n1 CPUs=2\n"
                           "PartitionName=all Nodes=ALL Default=YES\n";

static const char *const samples[] = {
    "tasks=1",
    "name=only",
    "name=same comment=same work_dir=/a submit_dir=/a input=/a tasks=2",
    "name=n comment=c work_dir=/w submit_dir=/s command=/c submit_line=l input=i output=o error=e wckey=k tasks=2",
};

static void assert_same_bytes(ProtobufCBinaryData one, ProtobufCBinaryData other)
{
    assert_int_equal(one.len, other.len);
    assert_memory_equal(one.data, other.data, one.len);
}

static void assert_restores_as(struct rig *rig, ProtobufCBinaryData saved, const JobSpec *message)
{
    struct spec *restored = spec_restore(rig->core, saved, NULL), *kept = spec_keep(rig->core, message);
    assert_ptr_equal(restored, kept);
    const JobSpec whole = spec_whole(restored);
    assert_same_bytes(pb_pack_in(rig->pool, &whole), pb_pack_in(rig->pool, message));
    spec_release(rig->core, restored);
    spec_release(rig->core, kept);
}

static void assert_saves_whole(struct rig *rig, const JobSpec *message)
{
    struct spec *spec = spec_keep(rig->core, message);
    const ProtobufCBinaryData saved = spec_save(spec, rig->pool);
    spec_release(rig->core, spec);
    assert_same_bytes(pb_pack_in(rig->pool, pb_unpack(rig->pool, &job_spec__descriptor, saved, NULL)),
                      pb_pack_in(rig->pool, message));
    assert_restores_as(rig, saved, message);
}

TEST(a_saved_spec_is_the_whole_job_spec_as_protobuf)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        assert_saves_whole(rig, rig_spec(rig, samples[i]));

    JobSpec *extremes = rig_spec(rig, "tasks=1");
    extremes->name = "";
    extremes->comment = "\"";
    extremes->submit_line = arena_adopt(rig->pool, g_strnfill(20000, 'x'));
    assert_saves_whole(rig, extremes);
}

/* As a release would have saved it whose captions were fewer, more, or others. */
TEST(a_spec_is_restored_whichever_of_its_fields_come_first)
{
    static const char *const halves[][2] = {
        {"name=n", "comment=c output=o partition=all wckey=k tasks=2"},
        {"name=n comment=c wckey=k output=o", "partition=all tasks=2"},
        {"partition=all tasks=2", "name=n comment=c wckey=k output=o"},
    };
    g_autoptr(test_rig) rig = rig_new(conf);
    for (size_t i = 0; i < G_N_ELEMENTS(halves); i++) {
        g_autoptr(GByteArray) saved = g_byte_array_new();
        for (size_t half = 0; half < 2; half++) {
            const ProtobufCBinaryData packed = pb_pack_in(rig->pool, rig_spec(rig, halves[i][half]));
            g_byte_array_append(saved, packed.data, packed.len);
        }
        assert_restores_as(rig, (ProtobufCBinaryData){saved->len, saved->data},
                           rig_spec(rig, "name=n comment=c output=o partition=all wckey=k tasks=2"));
    }
}

TEST(a_spec_that_is_cut_short_is_refused)
{
    g_autoptr(test_rig) rig = rig_new(conf);
    const ProtobufCBinaryData whole = pb_pack_in(rig->pool, rig_spec(rig, "output=a-file"));
    for (size_t size = 1; size < whole.len; size++) {
        g_autoptr(GError) err = NULL;
        g_autofree uint8_t *part = g_memdup2(whole.data, size);
        assert_null(spec_restore(rig->core, (ProtobufCBinaryData){size, part}, &err));
        assert_string_equal(err->message, "malformed JobSpec message");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_saved_spec_is_the_whole_job_spec_as_protobuf),
        cmocka_unit_test(a_spec_is_restored_whichever_of_its_fields_come_first),
        cmocka_unit_test(a_spec_that_is_cut_short_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
