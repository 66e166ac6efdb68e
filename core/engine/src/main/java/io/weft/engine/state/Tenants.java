package io.weft.engine.state;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * What is kept about users apart from their apps: their uploads, their usage and their revoked
 * tokens.
 */
public final class Tenants {
  /** By user and hash, oldest first. */
  private final NavigableMap<String, Map<String, Entry.Uploaded>> uploads = new TreeMap<>();

  private final UsageBook usage = new UsageBook();
  private Revocations revocations = Revocations.NONE;

  public Map<String, Entry.Uploaded> uploadsOf(String user) {
    return Collections.unmodifiableMap(uploads.getOrDefault(user, Map.of()));
  }

  public Stream<Entry.Uploaded> uploads() {
    return uploads.values().stream().flatMap(own -> own.values().stream());
  }

  public UsageBook usage() {
    return usage;
  }

  public Revocations revocations() {
    return revocations;
  }

  /** Returns whether the entry was one of its own. */
  boolean apply(Entry entry) {
    if (entry instanceof Entry.Uploaded upload) {
      Map<String, Entry.Uploaded> own =
          uploads.computeIfAbsent(upload.user(), first -> new LinkedHashMap<>());
      own.remove(upload.sha256());
      own.put(upload.sha256(), upload);
    } else if (entry instanceof Entry.UploadsLapsed lapsed) {
      uploads
          .values()
          .forEach(
              own -> own.values().removeIf(upload -> upload.atMillis() <= lapsed.untilMillis()));
      uploads.values().removeIf(Map::isEmpty);
    } else if (entry instanceof Entry.Revoked revoked) {
      revocations = revocations.with(revoked.revocation());
    } else {
      return false;
    }
    return true;
  }

  void snapshot(Consumer<Image> images) {
    uploads().forEach(upload -> images.accept(new Image.EntryImage(upload)));
    revocations
        .bySubject()
        .values()
        .forEach(each -> images.accept(new Image.EntryImage(new Entry.Revoked(each))));
    usage.snapshot(images);
  }
}
