package io.weft.nm.users;

import io.weft.cluster.host.FileOwners;
import io.weft.cluster.host.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The Unix user of a container.
 *
 * @param groups the ids of all the user's groups
 */
public record Account(String name, int uid, int gid, List<Integer> groups) {
  private static final String NO_CAPABILITIES = "--inh-caps=-all";

  /** What to put before a command so that neither it nor its descendants can ever gain rights. */
  public static List<String> noNewPrivileges() {
    return List.of(Programs.named("setpriv"), NO_CAPABILITIES, "--no-new-privs");
  }

  /**
   * Wraps a command so that it runs as {@code account}. If the account is null, the command runs as
   * this process's user.
   */
  public static List<String> command(@Nullable Account account, String... command) {
    List<String> line = new ArrayList<>();
    if (account != null) {
      line.addAll(noNewPrivileges());
      line.addAll(
          List.of(
              "--reuid=" + account.uid,
              "--regid=" + account.gid,
              "--groups=" + account.groupList(","),
              "--"));
    }
    line.addAll(List.of(command));
    return line;
  }

  /**
   * Like {@link #command}, and the command keeps one right: to listen on ports such as 80 and 443.
   */
  public List<String> listeningCommand(List<String> command) {
    List<String> line = command(this, command.toArray(String[]::new));
    line.addAll(noNewPrivileges().size(), List.of("--ambient-caps=+net_bind_service"));
    line.replaceAll(word -> word.equals(NO_CAPABILITIES) ? word + ",+net_bind_service" : word);
    return line;
  }

  public String groupList(String separator) {
    return groups.stream().map(String::valueOf).collect(Collectors.joining(separator));
  }

  /** Sets a file's mode, and makes this user its owner. */
  public void giveFile(Path file, String mode) throws IOException {
    FileOwners.permit(file, mode);
    FileOwners.give(file, uid, gid);
  }
}
