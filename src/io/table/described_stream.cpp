#include "io/table/described_stream.hpp"

#include <algorithm>

#include "io/table/number_stream.hpp"
#include "io/table/survey.hpp"

namespace transom::io {
namespace {

Scalar next_scalar(NumberStream& stream, std::string const& name) {
  auto const word = stream.next_word();
  if (!word) stream.fail_at_end("before " + name);
  try {
    if (auto const scalar = read_scalar(*word, stream.notation())) return *scalar;
  } catch (Malformed const& error) {
    stream.fail_here(error.what());
  }
  stream.fail_here(fmt::format("{} must be a number, but it is '{}'", name, excerpt(*word)));
}

Dims shape_of(StreamItem const& item, std::vector<NamedValue> const& earlier) {
  Dims shape;
  for (StreamItem::Extent const& extent : *item.extents) {
    if (auto const* const name = std::get_if<std::string>(&extent)) {
      auto const size = std::ranges::find(earlier, *name, &NamedValue::name);
      shape.push_back(std::get<std::int64_t>(std::get<Scalar>(size->value)));
    } else {
      shape.push_back(std::get<std::int64_t>(extent));
    }
  }
  return shape;
}

}  // namespace

std::vector<NamedValue> read_stream(Source source, StreamLayout const& layout, TextOptions const& options,
                                    Notify const& notify, Budget const& budget) {
  TextWindow window(std::move(source));
  NumberStream stream(window, survey_stream(window, options), options, notify, budget);

  std::vector<NamedValue> values;
  std::string last;
  for (StreamItem const& item : layout) {
    last = item.name;
    if (item.extents) {
      Dims const shape = shape_of(item, values);
      values.push_back({item.name, stream.next_array(item.name, shape, options.dtype)});
      last += ", whose shape is " + to_string(shape);
    } else if (item.is_size) {
      values.push_back({item.name, Scalar(stream.next_count("the size " + item.name))});
    } else {
      values.push_back({item.name, next_scalar(stream, item.name)});
    }
  }
  stream.finish(last);
  for (NamedValue& named : values) {
    if (auto* const array = std::get_if<Array>(&named.value)) array->is_abridged = stream.is_abridged();
  }
  return values;
}

}  // namespace transom::io
