#include "front/patch/mail.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <flushproof/core/refusal.hpp>
#include <set>

#include "front/patch/diff.hpp"

namespace flushproof::front {
namespace {

constexpr std::size_t longest_header = 300;

/// The groups of the first match, ignoring case. Empty if there is none.
std::vector<std::string> captures(const char* pattern, std::string_view text) {
  llvm::SmallVector<llvm::StringRef> groups;
  llvm::Regex(pattern, llvm::Regex::IgnoreCase).match(text, &groups);
  return {groups.begin(), groups.end()};
}

bool has_line(const char* pattern, std::string_view text) {
  const llvm::Regex regex(pattern, llvm::Regex::IgnoreCase);
  return std::ranges::any_of(split(text, '\n'), [&](std::string_view line) {
    constexpr std::size_t enough = 80;
    return regex.match(line.substr(0, enough));
  });
}

bool is_mail(std::string_view text) {
  return has_line("^(From |[!-9;-~]+:)", text.substr(0, text.find('\n'))) &&
         has_line("^(From|Subject|Content-[a-z-]+):", text.substr(0, text.find("\n\n")));
}

struct Mail {
  Patch patch;
  bool has_diff = false;
  bool quotes_diff = false;
  /// Why a part of it would be lost.
  std::string problem{};
  std::vector<Hunk> hunks{};

  // From a subject such as "Re: [PATCH v2 1/3] mm: do it".
  bool is_reply = false;
  unsigned version = 1;
  unsigned number = 0;
  unsigned total = 0;
  std::string topic{};

  Mail(std::string subject, const std::string& message, std::string diff)
      : patch{std::move(subject), std::move(diff)},
        has_diff(has_line("^(@@ -[0-9]|diff --git )", patch.diff)),
        quotes_diff(has_line(R"(^ *>[> ]*(@@ -[0-9]|diff --git |\+\+\+ ))", message + patch.diff)),
        hunks(hunks_in(patch.diff)) {
    try {
      require_readable(message + patch.diff);
    } catch (const Refusal& refusal) {
      problem = refusal.what();
    }
    if (!hunks_in(message).empty()) problem = "has a hunk without the name of its file";
    if (!has_diff && patch.diff.find('\0') != std::string::npos)
      problem = "holds no patch: it is binary, or compressed by other than gzip";
    const auto parts = captures("^((re|aw): *)?((\\[[^]]*\\] *)*)(.*)", patch.title);
    is_reply = !parts.at(1).empty();
    topic = parts.at(5);
    if (const auto found = captures("v([0-9]{1,4})", parts[3]); !found.empty())
      llvm::StringRef(found[1]).getAsInteger(10, version);
    if (const auto found = captures("([0-9]{1,4})/([0-9]{1,4})", parts[3]); !found.empty()) {
      llvm::StringRef(found[1]).getAsInteger(10, number);
      llvm::StringRef(found[2]).getAsInteger(10, total);
    }
  }

  /// A cover letter may hold a diff against the last version.
  [[nodiscard]] bool is_patch() const { return has_diff && (number > 0 || total == 0); }

  /// Whatever the encoding, and whatever footer a list has added.
  [[nodiscard]] bool has_diff_of(const Mail& other) const {
    return hunks == other.hunks && (!hunks.empty() || patch.diff == other.patch.diff);
  }
};

/// The header that says that a part of the mail is one that git would decode to no text.
std::string unreadable_part(std::string_view mail) {
  const llvm::Regex header(
      "^(Content-Type: *(application/[^;]*(zip|xz|zstd|tar|compress|tnef|pkcs7-mime)|"
      "multipart/encrypted)|Content-Transfer-Encoding: *(x-|uu)|"
      "(Content-.*|[ \t].*)name\\*?=.*\\.(gz|tgz|xz|bz2|zst|zip|tar|7z)\"?;?$)",
      llvm::Regex::IgnoreCase);
  bool is_header = true;
  for (const std::string_view line : split(mail, '\n')) {
    // A part's headers follow its boundary.
    is_header = !line.empty() &&
                (is_header || (line.starts_with("--") && line.find(' ') == std::string_view::npos));
    if (is_header && header.match(line.substr(0, longest_header))) return std::string(trim(line));
  }
  return "";
}

Mail decode(Workspace& workspace, const fs::path& file) {
  const fs::path message = workspace.scratch("message");
  const fs::path diff = workspace.scratch("patch");
  Finished git;
  // -n gives up recoding the message, whose character set may be unknown.
  for (const char* recoding : {"-u", "-n"}) {
    git = workspace.run(
        "git",
        {"-C", file.parent_path(), "mailinfo", "-k", recoding, "--quoted-cr=strip", message, diff},
        file);
    if (git.succeeded) break;
  }
  if (!git.succeeded) throw Refusal("git can't decode a mail\n" + std::string(trim(git.errors)));
  constexpr std::string_view key = "Subject: ";
  std::string subject;
  for (const std::string_view line : split(git.output, '\n')) {
    if (subject.empty() && line.starts_with(key)) subject = line.substr(key.size(), longest_header);
  }
  Mail mail(subject, read_text(message), read_text(diff));
  if (const std::string header = unreadable_part(read_text(file)); !header.empty())
    mail.problem = "has an attachment that can't be read (" + header + ")";
  return mail;
}

std::vector<Mail> mails_in(Workspace& workspace, const std::string& name, const std::string& text) {
  if (!is_mail(text)) return {Mail(name, "", text)};
  if (std::ranges::count_if(split(text, '\n'), [](std::string_view line) {
        return line.starts_with("From ");
      }) > std::ptrdiff_t{max_mails}) {
    throw Refusal("holds more than the limit of " + std::to_string(max_mails) + " mails");
  }
  const fs::path mbox = workspace.scratch("mbox");
  const fs::path folder = workspace.scratch("mails");
  write_text(mbox, text);
  fs::create_directory(folder);
  const Finished git = workspace.run("git", {"-C", folder, "mailsplit", "-b", "-o.", mbox});
  if (!git.succeeded) throw Refusal("git can't split it\n" + std::string(trim(git.errors)));
  std::vector<Mail> mails;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {}))
    mails.push_back(decode(workspace, file));
  return mails;
}

/// In a thread, a diff in a reply is a suggestion, and no part of the series.
void drop_replies(std::vector<Mail>& mails, std::vector<std::string>& notes) {
  if (std::ranges::all_of(mails, &Mail::is_reply)) return;
  for (const Mail& mail : mails) {
    if (mail.is_reply) notes.push_back("the diff in \"" + mail.patch.title + "\" was left out");
  }
  std::erase_if(mails, [](const Mail& mail) { return mail.is_reply; });
}

void drop_copies(std::vector<Mail>& mails, std::vector<std::string>& notes) {
  std::vector<Mail> kept;
  for (Mail& mail : mails) {
    const auto is_original = [&](const Mail& earlier) {
      // A series may well make a change, revert it and make it again.
      return earlier.has_diff_of(mail) &&
             (&earlier == &kept.back() ||
              (earlier.number == mail.number && earlier.topic == mail.topic));
    };
    const auto rival = std::ranges::find_if(kept, [&](const Mail& earlier) {
      return earlier.topic == mail.topic && earlier.version != mail.version;
    });
    if (std::ranges::any_of(kept, is_original)) {
      notes.push_back("\"" + mail.patch.title + "\" came twice, and counts once");
    } else if (rival != kept.end()) {
      throw Refusal("holds v" + std::to_string(rival->version) + " and v" +
                    std::to_string(mail.version) + " of \"" + mail.topic +
                    "\"\n  help: give one version of the series");
    } else {
      kept.push_back(std::move(mail));
    }
  }
  mails = std::move(kept);
}

/// Mail arrives in any order. Anything but one numbered series stays as it came.
void put_in_order(std::vector<Mail>& mails, std::vector<std::string>& notes) {
  const unsigned total = mails.front().total;
  std::set<unsigned> numbers;
  for (const Mail& mail : mails) {
    if (total == 0 || mail.total != total || !numbers.insert(mail.number).second) return;
  }
  std::ranges::sort(mails, {}, &Mail::number);
  if (mails.size() < total) {
    notes.push_back("the series has " + std::to_string(total) + " patches, and the input only " +
                    std::to_string(mails.size()));
  }
}

/// Nothing is passed over in silence. What is wrong with a reply is no part of the series.
void account_for(const std::vector<Mail>& mails, std::vector<std::string>& notes) {
  const bool has_series = !std::ranges::all_of(mails, &Mail::is_reply);
  for (const Mail& mail : mails) {
    const std::string name = mail.patch.title.empty() ? "" : "\"" + mail.patch.title + "\" ";
    const bool is_aside = (mail.is_reply && has_series) || (mail.number == 0 && mail.total > 0);
    if (!mail.problem.empty() && !is_aside) throw Refusal(name + mail.problem);
    if (!mail.has_diff && !is_aside && mail.number > 0) throw Refusal(name + "holds no patch");
    if (mail.is_patch()) continue;
    if (mail.has_diff || !mail.problem.empty()) {
      notes.push_back("what may be a diff in " + name + "was left out");
    } else if (!is_aside) {
      notes.push_back((name.empty() ? "a mail " : name) + "holds no diff");
    }
  }
}

Series series_in(Workspace& workspace, std::vector<PatchFile> files) {
  Series series;
  std::vector<Mail> mails;
  for (auto& [name, text] : files) {
    text.erase(0, text.find_first_not_of('\n'));
    if (const std::size_t half = text.size() / 2;
        half > 0 && text.compare(0, half, text, half) == 0) {
      text.resize(half);
      series.notes.emplace_back("the patch came twice, and counts once");
    }
    std::ranges::move(mails_in(workspace, name, text), std::back_inserter(mails));
  }
  account_for(mails, series.notes);
  const bool is_quoted = std::ranges::any_of(mails, &Mail::quotes_diff);
  std::erase_if(mails, [](const Mail& mail) { return !mail.is_patch(); });
  if (mails.empty()) {
    throw Refusal(is_quoted ? "the diff is only quoted in a reply, which may have trimmed it\n"
                              "  help: give the mail that it replies to"
                            : "holds no patch: there is no diff to apply");
  }
  drop_replies(mails, series.notes);
  drop_copies(mails, series.notes);
  put_in_order(mails, series.notes);
  for (Mail& mail : mails) series.patches.push_back(std::move(mail.patch));
  return series;
}

}  // namespace

Series read_series(Workspace& workspace, std::vector<PatchFile> files, const std::string& source) {
  try {
    return series_in(workspace, std::move(files));
  } catch (const Refusal& refusal) {
    throw Refusal(source + ": " + refusal.what());
  }
}

}  // namespace flushproof::front
