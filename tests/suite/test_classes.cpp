// From C++: a wrapper class whose arithmetic and comparisons are all unusable, as element and as n.
#include <type_traits>

#include "harness.h"
#include "refs.h"

template <class T, class = void> struct Adds : std::false_type {
};
template <class T>
struct Adds<T, decltype(void(std::declval<T>() + std::declval<T>()))> : std::true_type {
};
static_assert(Adds<int>::value && !Adds<tally>::value, "the class must have no arithmetic");

TEST(a_wrapper_class)
{
    const tally values[] = {4, -9, 20, 5};
    auto *x = static_cast<tally *>(placed(values, sizeof values));
    const tally n = 4;
    int64_t sum = 0;
    tally most = 0;
    refs_height mean = {};
    OK(refs_total_tally(par, n, x, &sum));
    OK(refs_highest_tally(par, n, tally(11), x, &most));
    OK(refs_mean(par, n, x, &mean));
    CHECK(sum == 20 && refs_raw(most) == 20 && refs_raw(mean) == 5);
    OK(refs_highest_tally(par, tally(2), tally(11), x, &most));
    CHECK(refs_raw(most) == 11);
    release(x);

    static_assert(std::is_same_v<decltype(refs_raw(most)), int32_t>);
    static_assert(std::is_same_v<decltype(refs_raw(mean)), int32_t>);
    static_assert(std::is_same_v<decltype(refs_raw('c')), char>);
    CHECK(refs_raw(2.5) == 2.5);
}
