package io.weft.nm.users;

import io.weft.cluster.Owners;
import io.weft.cluster.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The Unix user of a container.
 *
 * @param listed whether the host knows it, and so its further groups
 */
public record Account(String name, int uid, int gid, boolean listed) {
  /** What to put before a command so that it runs as this user, and can never gain rights. */
  public List<String> prefix() {
    return List.of(
        Programs.find("setpriv").map(Path::toString).orElse("setpriv"),
        "--reuid=" + uid,
        "--regid=" + gid,
        listed ? "--init-groups" : "--clear-groups",
        "--inh-caps=-all",
        "--no-new-privs",
        "--");
  }

  /** With no account, the command runs as this process's user. */
  public static List<String> command(@Nullable Account account, String... command) {
    return Stream.concat(
            account == null ? Stream.of() : account.prefix().stream(), Stream.of(command))
        .toList();
  }

  /** Makes a file this user's alone. */
  public void receive(Path file, String mode) throws IOException {
    Owners.permit(file, mode);
    Owners.give(file, uid, gid);
  }
}
