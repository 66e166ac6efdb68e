package io.weft.rm.journal;

import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.protocol.Tagged;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change to what Raft must remember. A frame of the journal's file is a JSON array of these. */
@Tagged
sealed interface Stored {
  record Identity(String id, boolean voting) implements Stored {}

  record Members(long logIndex, List<String> members, List<String> voting) implements Stored {}

  record Vote(int term, @Nullable String votedFor) implements Stored {}

  record Appended(long index, int term, List<Entry> entries) implements Stored {}

  record Truncated(long fromIndex) implements Stored {}

  record SnapshotPart(
      long index, int term, int part, int parts, Members members, List<Image> images)
      implements Stored {}
}
