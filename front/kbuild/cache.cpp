#include "front/kbuild/cache.hpp"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <flushproof/core/refusal.hpp>
#include <thread>

namespace flushproof::front {
namespace {

constexpr const char* list_of_inputs = "inputs";

std::string hex_of(llvm::BLAKE3& hash) { return llvm::toHex(hash.final<16>(), true); }

std::int64_t last_change_of(const fs::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return 0;
  return (status.st_ctim.tv_sec * 1'000'000'000) + status.st_ctim.tv_nsec;
}

/// Null if the folder is gone, or somebody else's lock is in the way.
std::shared_ptr<void> try_lock(const fs::path& folder, int kind) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);  // NOLINT(*-vararg)
  if (descriptor < 0) return nullptr;
  const std::shared_ptr<int> lock(new int(descriptor), [](const int* held) {
    close(*held);
    delete held;
  });
  return flock(descriptor, kind | LOCK_NB) == 0 && fs::exists(folder) ? lock : nullptr;
}

std::uint64_t limit_in_bytes() {
  constexpr std::uint64_t usual_mebibytes = 1024;
  const char* setting = std::getenv("FLUSHPROOF_CACHE_MIB");  // NOLINT(concurrency-mt-unsafe)
  std::uint32_t mebibytes = usual_mebibytes;
  if (setting != nullptr && !llvm::to_integer(setting, mebibytes, 10))
    throw Refusal(std::string("FLUSHPROOF_CACHE_MIB=") + setting + ": expected a whole number");
  return std::uint64_t{mebibytes} << 20;
}

std::uint64_t size_of(const fs::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code gone;
  for (fs::recursive_directory_iterator file(folder, gone), end; file != end;
       file.increment(gone)) {
    const std::uint64_t size = file->file_size(gone);
    if (!gone) bytes += size;
  }
  return bytes;
}

}  // namespace

std::string digest_of(const std::vector<std::string>& words) {
  llvm::BLAKE3 hash;
  for (const std::string& word : words) {
    hash.update(std::to_string(word.size()) + ":");
    hash.update(word);
  }
  return hex_of(hash);
}

Cache::Cache(std::function<void()> poll) : poll_(std::move(poll)) {
  llvm::SmallString<0> base;
  if (!llvm::sys::path::cache_directory(base))
    throw Refusal("there is no place for a cache\n  help: set XDG_CACHE_HOME");
  root_ = fs::absolute(fs::path(base.c_str()) / "flushproof").lexically_normal();
  std::error_code problem;
  fs::create_directories(root_, problem);
  if (problem || access(root_.c_str(), W_OK) != 0)
    throw Refusal("can't write to the cache in " + root_.string() + "\n  help: set XDG_CACHE_HOME");
}

Cache::Contents Cache::contents_of(const fs::path& file) {
  const std::scoped_lock lock(mutex_);
  const auto [known, is_new] = contents_.try_emplace(file.string());
  if (!is_new) return known->second;
  known->second.changed = last_change_of(file);
  if (const auto bytes = llvm::MemoryBuffer::getFile(file.string(), false, false, true)) {
    llvm::BLAKE3 hash;
    hash.update((*bytes)->getBuffer());
    known->second.digest = hex_of(hash);
  }
  return known->second;
}

std::string Cache::digest_of_all(const std::vector<fs::path>& inputs, const Locate& locate) {
  std::vector<std::string> words;
  for (const fs::path& input : inputs)
    words.insert(words.end(), {input.string(), contents_of(locate(input)).digest});
  return digest_of(words);
}

/// An entry's folder is XX/KEY-CONTENTS. Whoever looks in XX has it locked, so that two runs do not
/// build the same.
Cache::Entry Cache::get(const std::vector<std::string>& key, const Locate& locate,
                        const Build& build) {
  const std::string name = digest_of(key) + "-";
  const fs::path shelf = root_ / name.substr(0, 2);
  std::shared_ptr<void> turn;
  while (fs::create_directories(shelf), !(turn = try_lock(shelf, LOCK_EX))) {
    poll_();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  for (const fs::path& folder : fs::directory_iterator(shelf)) {
    if (!folder.filename().string().starts_with(name)) continue;
    Entry entry{folder, {}, try_lock(folder, LOCK_SH)};
    if (!entry.hold || !fs::exists(folder / list_of_inputs)) continue;
    const std::string listing = read_text(folder / list_of_inputs);
    for (const std::string_view input : split(listing, '\n')) entry.inputs.emplace_back(input);
    if (folder.filename() != name + digest_of_all(entry.inputs, locate)) continue;
    fs::last_write_time(folder, fs::file_time_type::clock::now());
    return entry;
  }
  return add(shelf / name, locate, build);
}

Cache::Entry Cache::add(const fs::path& stem, const Locate& locate, const Build& build) {
  const fs::path draft = stem.string() + "draft";
  fs::remove_all(draft);
  fs::create_directory(draft);
  const std::int64_t began = last_change_of(draft);
  Entry entry{{}, {}, try_lock(draft, LOCK_SH)};
  entry.inputs = build(draft);

  std::string listing;
  for (const fs::path& input : entry.inputs) {
    // Otherwise what was built from one text would be kept under the digest of another.
    const fs::path file = locate(input);
    const std::int64_t hashed = contents_of(file).changed;
    if (hashed > began || hashed != last_change_of(file))
      throw Refusal(input.string() + " has changed while it was being read");
    listing += input.string() + "\n";
  }
  write_text(draft / list_of_inputs, listing);
  entry.folder = stem.string() + digest_of_all(entry.inputs, locate);
  fs::remove_all(entry.folder);
  fs::rename(draft, entry.folder);
  const std::scoped_lock lock(mutex_);
  has_grown_ = true;
  return entry;
}

void Cache::trim() {
  const std::uint64_t limit = limit_in_bytes();
  if (!std::exchange(has_grown_, false)) return;
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  std::error_code gone;
  for (const fs::path& shelf : fs::directory_iterator(root_)) {
    for (const fs::path& folder : fs::directory_iterator(shelf, gone))
      newest_first.emplace(fs::last_write_time(folder, gone), folder);
  }
  std::uint64_t bytes = 0;
  for (const auto& [used, folder] : newest_first) {
    bytes += size_of(folder);
    if (bytes <= limit) continue;
    const auto turn = try_lock(folder.parent_path(), LOCK_EX);
    const auto alone = turn ? try_lock(folder, LOCK_EX) : nullptr;
    // Without its list, what is left of an entry is never taken for a whole one.
    if (alone) fs::remove(folder / list_of_inputs, gone), fs::remove_all(folder, gone);
  }
}

}  // namespace flushproof::front
