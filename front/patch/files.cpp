#include "front/patch/files.hpp"

#include <zlib.h>

#include <array>
#include <flushproof/core/refusal.hpp>
#include <memory>
#include <set>

#include "front/patch/mail.hpp"

namespace flushproof::front {
namespace {

void require_size(std::size_t size) {
  if (size > max_file_size)
    throw Refusal("holds more than the limit of " + std::to_string(max_file_size >> 20) + " MiB");
}

/// gzread() would pass over whatever follows the last member.
std::string gunzipped(std::string bytes) {
  constexpr int gzip_window = MAX_WBITS + 16;
  z_stream stream{};
  if (inflateInit2(&stream, gzip_window) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());  // NOLINT(*-reinterpret-cast)
  stream.avail_in = static_cast<uInt>(bytes.size());
  std::string text;
  for (std::array<Bytef, BUFSIZ> block{};;) {
    stream.next_out = block.data();
    stream.avail_out = block.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw Refusal(std::string("can't be decompressed: ") +
                    (stream.msg != nullptr ? stream.msg : "it is cut short"));
    }
    text.append(block.data(), stream.next_out);
    require_size(text.size());
    if (status == Z_STREAM_END && stream.avail_in == 0) return text;
    if (status == Z_STREAM_END) inflateReset(&stream);
  }
}

std::set<fs::path> files_in(const fs::path& folder) {
  const bool is_maildir = fs::is_directory(folder / "cur") || fs::is_directory(folder / "new");
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    // A Maildir's tmp has mail that is not delivered yet, and the rest is its reader's.
    if (is_maildir && (name == "cur" || name == "new")) files.merge(files_in(entry));
    if (!is_maildir && !name.starts_with('.')) files.insert(entry);
    if (files.size() > max_mails)
      throw Refusal("holds more than the limit of " + std::to_string(max_mails) + " files");
  }
  return files;
}

}  // namespace

PatchFile patch_file_of(std::string bytes) {
  return {"", clean_text(bytes.starts_with("\x1f\x8b") ? gunzipped(std::move(bytes)) : bytes)};
}

std::vector<PatchFile> patch_files_at(const fs::path& path) {
  std::error_code unreadable;
  const bool is_folder = fs::is_directory(path, unreadable);
  std::set<fs::path> paths{path};
  std::vector<PatchFile> files;
  std::size_t size = 0;
  const auto within = [](const fs::path& at, const auto& work) {
    try {
      work();
    } catch (const Refusal& refusal) {
      throw Refusal("--patch " + at.string() + ": " + refusal.what());
    }
  };
  if (is_folder) within(path, [&] { paths = files_in(path); });
  for (const fs::path& each : paths) {
    std::string bytes = read_bytes(each, "--patch");
    within(each, [&] { files.push_back(patch_file_of(std::move(bytes))); });
    within(path, [&] { require_size(size += files.back().text.size()); });
    if (is_folder) files.back().name = each.filename();
  }
  std::ranges::sort(files, {}, &PatchFile::name);
  return files;
}

}  // namespace flushproof::front
