package io.weft.protocol.document;

import io.weft.api.Refusal;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The position of a value in a document: its file, its line, and its path of keys such as {@code
 * tasks.a.count}. The path is built only for an error, since each item of a long list would
 * otherwise hold a copy.
 *
 * @param step the value's key, or its index in a list
 */
record Place(String source, int line, @Nullable Place parent, Object step) {
  private static final int MAX_PROBLEM_LENGTH = 500;

  Place(String source, int line, String path) {
    this(source, line, null, path);
  }

  Place key(String key, int keyLine) {
    return new Place(source, keyLine, this, key);
  }

  Place item(int index, int itemLine) {
    return new Place(source, itemLine, this, index);
  }

  Refusal refusal(String problem) {
    String path = path();
    String text = path.isEmpty() ? problem : path + ": " + problem;
    return Refusal.invalid(
        source
            + ", line "
            + line
            + ": "
            + StringUtils.abbreviateMiddle(text, "...", MAX_PROBLEM_LENGTH));
  }

  private String path() {
    String above = parent == null ? "" : parent.path();
    if (step instanceof Integer) {
      return above + "[" + step + "]";
    }
    return above.isEmpty() ? step.toString() : above + "." + step;
  }
}
