package io.weft.protocol;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who makes a request, as their token says. */
public record Caller(String user, List<String> groups, Role role) {
  private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_.@$-]{0,63}");
  private static final int MAX_GROUPS = 32;

  /**
   * An administrator may act on every app, and create tokens. A monitor may scrape every app's
   * metrics, and do nothing else.
   */
  public enum Role {
    USER,
    ADMIN,
    MONITOR;

    public static Role parse(String text) {
      return Stream.of(values())
          .filter(role -> role.name().equalsIgnoreCase(text))
          .findFirst()
          .orElseThrow(
              () ->
                  new IllegalArgumentException(
                      "a role is 'user', 'admin' or 'monitor', not '" + text + "'"));
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public Caller {
    if (groups.size() > MAX_GROUPS) {
      throw new IllegalArgumentException("a token has at most " + MAX_GROUPS + " groups");
    }
    groups = List.copyOf(groups);
    checkName(user);
    groups.forEach(Caller::checkName);
  }

  /** Whether the token lists the group. Nobody is a member of null. */
  public boolean isMemberOf(@Nullable String group) {
    return group != null && groups.contains(group);
  }

  /** Whether the caller is a member of the group, or an administrator. */
  public boolean mayActFor(String group) {
    return role == Role.ADMIN || isMemberOf(group);
  }

  /** The user whom this process's Unix account stands for. A cluster's first token names them. */
  public static String localUser() {
    String account = System.getProperty("user.name");
    return isName(account) ? account : "admin";
  }

  public static boolean isName(String name) {
    return NAME.matcher(name).matches();
  }

  private static void checkName(String name) {
    if (!isName(name)) {
      throw new IllegalArgumentException(
          "'"
              + name
              + "' is not a user's or group's name; use 1 to 64 letters, digits, '.', '@', '-' or '_'");
    }
  }
}
