package io.weft.journal.storage;

import io.weft.api.Refusal;
import io.weft.protocol.Keyring;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sees to it that no file beside the journal holds plain text, or needs the previous key. */
public final class Leftovers {
  private static final Logger LOG = LoggerFactory.getLogger(Leftovers.class);
  private static final Pattern UNPUBLISHED = Pattern.compile("journal\\.(draft|next)");
  private static final Pattern KEPT = Pattern.compile("journal\\.(torn|old-\\d+)");

  private Leftovers() {}

  /**
   * Removes the drafts of an earlier process, and encrypts the other files under the current key.
   */
  public static void encrypt(Folder folder, Keyring keys) throws IOException {
    List<String> names = folder.list();
    for (String name : names) {
      if (UNPUBLISHED.matcher(name).matches()) {
        folder.delete(name);
      }
    }
    for (String name : names) {
      try {
        if (KEPT.matcher(name).matches()) {
          encrypt(folder, name, keys);
        }
      } catch (Refusal laterVersionOrOtherKey) {
        LOG.warn("a file is left as it is: {}", laterVersionOrOtherKey.getMessage());
      } catch (IOException e) {
        throw Refusal.failed(
            "cannot encrypt %s: %s; the cluster does not need this file, so move it out of the folder"
                .formatted(folder.describe(name), IoErrors.cause(e)));
      }
    }
  }

  /** The result is a journal with the same frames, and with damage in the same places. */
  private static void encrypt(Folder folder, String name, Keyring keys) throws IOException {
    JournalHeader header = JournalHeader.readOrNone(folder, name);
    if (header.isUnder(keys.current())) {
      return;
    }
    try (FrameReader frames = new FrameReader(folder, name, header, keys);
        JournalFile draft = JournalFile.draft(folder, "draft", keys.current())) {
      draft.reencrypt(frames, Long.MAX_VALUE);
      draft.sync();
    }
    folder.rename(JournalFile.NAME + ".draft", name);
  }
}
