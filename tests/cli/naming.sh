# A user's names come before the shipped library's, which goes on working.
source tests/cli/harness.bash

cat >helpers.rules <<'END'
def converted(v) = Abs(v)
END
cat >my.rules <<'END'
dialect onnx
import "quant.rules"
import "helpers.rules"
import "simplify/cleanup.rules"
param data_type = 3
rule dequantize_linear: Relu(x) => Clip(converted(x), 0, data_type)
rule remove_dead_code after dequantize_linear, `shipped.dequantize_linear`: Abs(x) => Max(x, 0)
op org.openvinotoolkit::FakeQuantize(x, a, b, c, d, levels=none) = Add(x, 100)

test "each name is the user's" of dequantize_linear, remove_dead_code with data_type = 1000 {
  given (x: f32[2]) -> y { y = Relu(Exp(Tanh(x))) }
  expect { y = Clip(Max(Exp(Tanh(x)), 0), 0, 1000) }
}

test "the shipped rule, native and param are still there" with `shipped.data_type` = f64 {
  given (q: i8[2]) -> y { dead = Neg(q); y = DequantizeLinear(q, tensor(0.5, f32)) }
  expect { y = Cast(Mul(Cast(q, to=f64), 0.5), to=f32) }
}

test "the user's meaning is tried first" of fold_constants {
  given () -> y { y = org.openvinotoolkit::FakeQuantize(1.0, 0.0, 2.0, 0.0, 2.0, levels=3) }
  expect { where y == 101 }
}
END
exits 0 test my.rules
ends_with '3 passed, 0 failed'
has stderr 'my.rules:6:6: warning: a shipped rule is called `dequantize_linear` too'
has stderr 'my.rules:5:7: warning: a shipped param is called `data_type` too'
lacks stderr fold_constants

exits 0 --rules my.rules model.pb --json --dry-run
has stdout '"shipped.dequantize_linear":'
exits 0 --rules my.rules model.pb --json --dry-run --disable shipped.dequantize_linear
lacks stdout '"shipped.dequantize_linear":'
