#include "engine/verify/search/theme.h"

namespace rewrite::search {

int random_opset(Chance& chance) {
  constexpr int kOldest = 7;
  if (chance.percent(45)) return kUsualOpset;
  return chance.percent(20) ? newest_opset() : static_cast<int>(chance.between(kOldest, kUsualOpset + 3));
}

Theme random_theme(Source& source, Framework framework) {
  const int opset = framework == Framework::onnx ? random_opset(source.chance) : 0;
  return {{framework, opset},
          source.dtype(DTypeSet::all()),
          source.sizes(source.rank()),
          source.chance.one_of<size_t>({5, 20, 50, 95}),
          source.chance.one_of<size_t>({0, 0, 50, 95})};
}

}  // namespace rewrite::search
