package io.weft.protocol.document;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.FileRef;
import java.net.URI;
import java.net.URL;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the forms in which a spec or a command line names a file: a path, a URL, an
 * upload, or any of these with options.
 */
public final class FileFormat {
  private static final Pattern URL =
      Pattern.compile("(?is)((?:[a-z][a-z0-9+.-]*://|file:/).*?)(?:#sha256=(.*))?");
  private static final Pattern ARCHIVE_ENDING =
      Pattern.compile("(?i)(?<=.)\\.(zip|jar|tgz|tar|tar\\.gz)$");

  private FileFormat() {}

  /** Reads a path or a URL. A URL may end in {@code #sha256=HASH}. */
  public static FileRef of(String pathOrUrl, Function<String, FileRef> localFile) {
    Matcher url = URL.matcher(pathOrUrl.strip());
    return url.matches()
        ? ofUrl(url.group(1), requireNonNullElse(url.group(2), ""), null)
        : localFile.apply(pathOrUrl);
  }

  /** Marks an archive to be unpacked into a folder that has its name without the extension. */
  public static FileRef unpacked(FileRef archive) {
    return archive.unpack()
        ? archive
        : archive.unpackedInto(ARCHIVE_ENDING.matcher(archive.name()).replaceFirst(""));
  }

  static FileRef read(Value value, Function<String, FileRef> localFile) {
    if (value.isText()) {
      return value.check(() -> of(value.text(), localFile));
    }
    Section file = value.section("path", "url", "name", "sha256", "executable", "unpack", "public");
    return value.check(
        () -> {
          FileRef source = source(file, localFile);
          FileRef placed = file.flag("unpack", false) ? unpacked(source) : source;
          return new FileRef(
              file.text("name").orElse(placed.name()),
              placed.sha256(),
              file.flag("executable", placed.executable()),
              placed.url(),
              placed.unpack(),
              file.flag("public", false));
        });
  }

  static Map<String, Object> write(FileRef file) {
    Map<String, Object> tree = new LinkedHashMap<>();
    tree.put("name", file.name());
    Optional.ofNullable(file.url()).ifPresent(url -> tree.put("url", url));
    tree.put("sha256", file.sha256());
    tree.put("executable", file.executable());
    tree.put("unpack", file.unpack());
    tree.put("public", file.shared());
    return tree;
  }

  static List<Map<String, Object>> write(Collection<FileRef> files) {
    return files.stream().map(FileFormat::write).toList();
  }

  private static FileRef source(Section file, Function<String, FileRef> localFile) {
    String sha256 = file.text("sha256").orElse("").toLowerCase(Locale.ROOT);
    if (file.find("url").isPresent()) {
      if (file.find("path").isPresent()) {
        throw file.at("path").refusal("give a 'path' or a 'url', not both");
      }
      Matcher url = URL.matcher(Secrets.requireNotHidden(file.require("url")).strip());
      if (!url.matches()) {
        throw file.at("url").refusal("write it like https://host/path or file:/path");
      }
      return ofUrl(
          url.group(1), requireNonNullElse(url.group(2), sha256), file.text("name").orElse(null));
    }
    if (file.find("path").isEmpty()) {
      file.require("sha256");
      return new FileRef(file.require("name").text(), sha256, false);
    }
    Value path = file.require("path");
    FileRef local = path.check(() -> localFile.apply(path.text()));
    if (!sha256.isEmpty() && !sha256.equals(local.sha256())) {
      throw file.at("sha256").refusal(local.name() + " has the SHA-256 " + local.sha256());
    }
    return local;
  }

  private static FileRef ofUrl(String url, String sha256, @Nullable String name) {
    FileRef checked =
        new FileRef(
            "file", sha256.toLowerCase(Locale.ROOT), false, url.replace(" ", "%20"), false, false);
    String path = URI.create(requireNonNull(checked.url())).getPath();
    String last = path.substring(path.lastIndexOf('/') + 1);
    if (name == null && last.isEmpty()) {
      throw new IllegalArgumentException("the url does not end in a file's name; give it a 'name'");
    }
    if (name == null && last.indexOf('\uFFFD') >= 0) {
      throw new IllegalArgumentException(
          "the name '" + last + "' in the url is not UTF-8 text; give it a 'name'");
    }
    return checked.named(requireNonNullElse(name, last));
  }
}
