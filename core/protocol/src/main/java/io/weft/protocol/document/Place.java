package io.weft.protocol.document;

import io.weft.api.Refusal;
import org.apache.commons.lang3.StringUtils;

/** Where a value stands: its file, its line, and its path of keys such as {@code tasks.a.count}. */
record Place(String source, int line, String path) {
  private static final int MAX_PROBLEM_LENGTH = 500;

  Place key(String key, int keyLine) {
    return new Place(source, keyLine, path.isEmpty() ? key : path + "." + key);
  }

  Place item(int index, int itemLine) {
    return new Place(source, itemLine, path + "[" + index + "]");
  }

  Refusal refusal(String problem) {
    String text = path.isEmpty() ? problem : path + ": " + problem;
    return Refusal.invalid(
        source
            + ", line "
            + line
            + ": "
            + StringUtils.abbreviateMiddle(text, "...", MAX_PROBLEM_LENGTH));
  }
}
