// The headers of `texcost tune`, run on the host: against values recorded from a GPU, and against
// the sampler.
#include "host.hpp"
#include "properties.hpp"
#include "trial.hpp"

#include <csetjmp>
#include <cstdarg>
#include <cstdint>

extern "C" {
#include <cmocka.h>
}

namespace
{

void assert_clean()
{
    assert_int_equal(runtime::state.faults, 0);
    assert_int_equal(runtime::state.live_objects, 0);
}

void property_holds(void **state)
{
    assert_true(static_cast<const Property *>(*state)->holds());
    assert_clean();
}

void matches_the_recorded_hardware(void ** /*state*/)
{
    const auto recording = host::read_recording("tests/sampler/hardware.bin");
    Tally tally;
    for (const Subject &subject : subjects()) {
        if (!subject.is_recorded)
            continue;
        const Texture texture(case_of(subject));
        const std::vector<tc::Value> &recorded = recording.at(subject.number);
        std::vector<matrix::Query> queries;
        for (tc::u32 number = 0; number < recorded.size(); number++)
            queries.push_back(matrix::make_query(texture.c, number));
        subject.update(texture.handle, nullptr);
        std::vector<Answer> answers = probe(subject, texture.handle, queries);
        for (size_t number = 0; number < recorded.size(); number++)
            answers[number].hardware = recorded[number];
        judge(subject, texture, queries, answers, tally);
        subject.destroy(texture.handle);
    }
    assert_int_equal(tally.wrong, 0);
    assert_true(tally.fetches > 5000 && tally.ready > tally.fetches * 9 / 10);
    assert_clean();
}

// These two are wrong on purpose.
void the_trials_catch_a_stale_copy_and_a_false_proof(void ** /*state*/)
{
    int stale = 0, proven = 0, unproven = 0;
    for (Subject subject : subjects()) {
        matrix::Case c = case_of(subject);
        c.content = matrix::Content::noise;
        resize(c, 6, c.texture.height > 1 ? 5 : 1, 4);
        Texture texture(c, true);
        Tally quiet = {0, 1000, 0}; // past the number that are printed
        if (subject.is_proven) {
            subject.is_proven = false;
            try_out(subject, texture, quiet);
            proven++, unproven += quiet.wrong > 1000 ? 1 : 0;
            continue;
        }
        subject.update(texture.handle, nullptr);
        texture.texels.assign(texture.texels.size(), 0);
        texture.upload();
        const auto queries = queries_for(subject, c, 96);
        judge(subject, texture, queries, probe(subject, texture.handle, queries), quiet);
        subject.destroy(texture.handle);
        stale += quiet.wrong > 1000 ? 1 : 0;
    }
    assert_true(proven > 10 && unproven > proven * 3 / 4);
    assert_true(stale > (int(subjects().size()) - proven) * 3 / 4);
}

const Subject &with_an_array()
{
    return find_subject("layers", [](const matrix::Case &) { return true; });
}

void leaks_nothing_and_stays_right_when_memory_runs_out(void ** /*state*/)
{
    for (int left = 0; left < 7; left++) {
        const Texture texture(case_of(with_an_array()));
        runtime::state.allocations_left = left;
        const cudaError_t error = with_an_array().update(texture.handle, nullptr);
        runtime::state.allocations_left = -1;
        assert_int_equal(error, cudaSuccess);
        assert_int_equal(cudaGetLastError(), cudaSuccess);
        Tally tally;
        const auto queries = queries_for(with_an_array(), texture.c, 32);
        judge(with_an_array(), texture, queries, probe(with_an_array(), texture.handle, queries),
              tally);
        assert_int_equal(tally.wrong, 0);
        assert_int_equal(tally.ready > 0, left == 6);
        with_an_array().destroy(texture.handle);
    }
    assert_clean();
}

void update_works_in_the_stream_that_it_is_given(void ** /*state*/)
{
    const Texture texture(case_of(with_an_array()));
    int queued = 0;
    auto *const own = reinterpret_cast<cudaStream_t>(&queued);
    runtime::state.on_queued = [&](cudaStream_t stream) { queued += stream == own ? 1 : 1000; };
    with_an_array().update(texture.handle, own);
    runtime::state.on_queued = nullptr;
    with_an_array().destroy(texture.handle);
    assert_in_range(queued, 2, 999);
}

void destroy_leaves_the_copies_of_another_context_alone(void ** /*state*/)
{
    const Texture texture(case_of(with_an_array()));
    with_an_array().update(texture.handle, nullptr);
    const size_t live = runtime::state.live_objects;
    runtime::state.context++;
    with_an_array().destroy(texture.handle);
    runtime::state.context--;
    assert_int_equal(runtime::state.live_objects, live);
    with_an_array().destroy(texture.handle);
    assert_true(runtime::state.live_objects < live);
}

} // namespace

int main()
{
    std::vector<CMUnitTest> tests = {
        cmocka_unit_test(matches_the_recorded_hardware),
        cmocka_unit_test(the_trials_catch_a_stale_copy_and_a_false_proof),
        cmocka_unit_test(leaks_nothing_and_stays_right_when_memory_runs_out),
        cmocka_unit_test(update_works_in_the_stream_that_it_is_given),
        cmocka_unit_test(destroy_leaves_the_copies_of_another_context_alone),
    };
    std::vector<Property> all = properties();
    for (Property &property : all)
        tests.push_back({property.name, property_holds, nullptr, nullptr, &property});
    return _cmocka_run_group_tests("headers", tests.data(), tests.size(), nullptr, nullptr);
}
