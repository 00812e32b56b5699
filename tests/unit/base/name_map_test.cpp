#include "engine/base/name_map.h"

#include <doctest/doctest.h>

#include <string>
#include <vector>

using namespace rewrite;

TEST_CASE("a name map keeps every entry as it grows") {
  std::vector<std::string> names{""};
  for (int i = 1; i < 1000; ++i) names.push_back(std::to_string(i));
  NameMap<size_t> positions;
  for (size_t i = 0; i < names.size(); ++i) REQUIRE(positions.try_emplace(names[i], i).second);
  for (size_t i = 0; i < names.size(); ++i) {
    REQUIRE_FALSE(positions.try_emplace(names[i], 0).second);
    REQUIRE(*positions.find(names[i]) == i);
  }
  CHECK(positions.size() == names.size());
  CHECK(positions.find("1000") == nullptr);
}

TEST_CASE("items of one hash are told apart, also where they run past the table's end") {
  constexpr uint32_t kHash = UINT32_MAX;
  constexpr uint32_t kItems = 50;
  const auto is = [](uint32_t wanted) { return [wanted](uint32_t item) { return item == wanted; }; };
  HashSlots slots(0);
  for (uint32_t item = 0; item < kItems; ++item) REQUIRE_FALSE(slots.find_or_add(kHash, item, is(item)));
  for (uint32_t item = 0; item < kItems; ++item) REQUIRE(slots.find(kHash, is(item)) == item);
  CHECK_FALSE(slots.find(kHash, is(kItems)));
  CHECK_FALSE(slots.find(0, is(0)));
}
