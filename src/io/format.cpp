#include "io/format.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <string>

#include "io/lines.hpp"
#include "io/malformed.hpp"
#include "io/npy/npy.hpp"
#include "io/table/cells.hpp"
#include "io/text_window.hpp"

namespace transom::io {
namespace {

struct Signature {
  std::string_view magic;
  std::string_view advice;
};

constexpr auto foreign_formats = std::to_array<Signature>({
    {"\x1f\x8b", "compressed with gzip twice; pipe it through zcat"},
    {"\3757zXZ", "compressed with xz; pipe it through xzcat"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through zstdcat"},
    {"BZh91AY", "compressed with bzip2; pipe it through bzcat"},
    {{"\xff\xfe\0\0", 4}, "UTF-32 text; convert it with iconv -f UTF-32 -t UTF-8"},
    {"\x89HDF", "an HDF5 file, which Transom does not read"},
    {"MATLAB 5.0 MAT", "a MAT-file, which Transom does not read; save it with writematrix"},
});

bool is_pickle(std::string_view prefix) {
  return prefix.size() >= 2 && prefix[0] == '\x80' && prefix[1] >= 2 && prefix[1] <= 5;
}

}  // namespace

Format detect_format(std::string_view prefix) {
  // A file cut off inside the magic string is still a truncated .npy, and no table.
  if (!prefix.empty() && npy_magic.starts_with(prefix.substr(0, npy_magic.size()))) return Format::npy;
  for (Signature const& format : foreign_formats) {
    if (prefix.starts_with(format.magic)) malformed("it is {}", format.advice);
  }
  if (prefix.starts_with("PK\3\4") || prefix.starts_with("PK\5\6")) return Format::npz;
  // A length of under 4 GiB in eight bytes, and then JSON.
  if (prefix.size() > 8 && prefix.substr(4, 5) == std::string_view("\0\0\0\0{", 5))
    return Format::safetensors;
  if (is_pickle(prefix)) malformed("it is a Python pickle, and pickles are refused");
  TextWindow window(source_of(prefix));
  bool const is_utf16 = prefix.starts_with("\xff\xfe") || prefix.starts_with("\xfe\xff");
  std::string_view const text = window.fill(is_utf16 ? format_prefix_bytes / 4 : format_prefix_bytes).bytes;
  if (std::size_t const zero = text.find('\0'); zero != text.npos) {
    if (zero < 2 && text.find('\0', zero + 1) == zero + 2) {
      malformed(
          "it holds NUL bytes, and looks like UTF-16{0} with no byte order mark; if so, convert it with "
          "iconv -f UTF-16{0} -t UTF-8; transpose takes a raw array with --shape and --dtype",
          zero % 2 == 0 ? "BE" : "LE");
    }
    malformed(
        "it is neither .npy nor text: it holds a NUL byte, and lacks the .npy magic string; "
        "transpose takes a raw array with --shape and --dtype");
  }
  std::size_t const word = std::min(text.find_first_not_of("% \t\r\n"), text.size());
  bool const has_banner =
      contains(text.substr(0, word), '%') && lower_case(text.substr(word)).starts_with("matrixmarket");
  return has_banner ? Format::matrix_market : Format::text;
}

std::string_view name_of(Format format) {
  switch (format) {
    case Format::npy:
      return "a .npy file";
    case Format::raw:
      return "a raw file";
    case Format::text:
      return "text";
    case Format::matrix_market:
      return "a Matrix Market file";
    case Format::npz:
      return "an .npz file";
    case Format::safetensors:
      return "a safetensors file";
  }
  return {};
}

std::string suffix_of(std::string_view path) {
  return lower_case(path.substr(std::min(path.rfind('.'), path.size())));
}

bool names_gzip(std::string_view path) { return suffix_of(path) == ".gz"; }

std::string plain_suffix_of(std::string_view path) {
  bool const is_compressed = names_gzip(path) || suffix_of(path) == ".bgz";
  return suffix_of(is_compressed ? path.substr(0, path.rfind('.')) : path);
}

Extension extension_of(std::string_view path) {
  std::string const extension = plain_suffix_of(path);
  if (extension == ".bin" || extension == ".raw") return Extension::raw;
  if (extension == ".npy") return Extension::npy;
  if (extension == ".csv") return Extension::csv;
  if (extension == ".tsv") return Extension::tsv;
  if (extension == ".mtx") return Extension::mtx;
  if (extension == ".npz") return Extension::npz;
  if (extension == ".safetensors") return Extension::safetensors;
  constexpr std::string_view unsupported =
      ".mat .h4 .h5* .he[245] .hdf* .loom .cool .mcool .nwb .nxs .nc .nc[34] .netcdf .cdf .grib* .grb* .fit "
      ".fits .fts .asdf .zarr .n5 .root .biom .parquet .pq .arrow* .ipc .feather .orc .avro .lance .fst .qs "
      ".rds .rda .rdata .jld* .sav .zsav .por .dta .sas7bdat .xpt .bam .cram .bcf .bgen .pgen .gds .bw "
      ".bigwig .2bit .fcs .edf .tdms .segy .sgy .pt .pt2 .pth .onnx .gguf .ggml .ckpt .keras .tflite "
      ".tfrecord* .mlmodel .pb .pkl .pickle .joblib .dill .msgpack .cbor .bson .*json .jsonl .ipynb .xml "
      ".yaml .yml .toml .htm .html .tex .rtf .xls* .od[stp] .numbers .doc* .ppt* .pdf .ps .eps .db .db3 "
      ".dbf .mdb .accdb .duckdb .lmdb .sqlite* .shp .gpkg .png .apng .jpg .jpeg .jp2 .jxl .gif .bmp .ico "
      ".tif .tiff .webp .avif .heic .psd .tga .dds .svg .exr .hdr .p[abfgnp]m .nii .nrrd .mha .mhd .mgh "
      ".mgz .mnc .mrc .czi .nd2 .dcm .vt[ikpu] .ply .stl .glb .las .laz .wav .flac .ogg .aiff .m4a .mp[34] "
      ".avi .mov .mkv .webm .gz .bz2 .xz .lz .lzma .lzo .lz4 .zst .zstd .br .sz .z .zip .7z .rar .tar .tgz "
      ".tbz* .txz";
  for (Cells patterns(unsupported, {}); auto const pattern = patterns.next();) {
    if (::fnmatch(std::string(*pattern).c_str(), extension.c_str(), FNM_PATHNAME) == 0)
      return Extension::unsupported;
  }
  return Extension::other;
}

}  // namespace transom::io
