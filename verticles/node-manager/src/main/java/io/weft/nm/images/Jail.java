package io.weft.nm.images;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.cluster.host.DiskTask;
import io.weft.cluster.host.Programs;
import io.weft.nm.users.Account;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Runs a program on an image's data, which nobody vouches for. Under bubblewrap the program has no
 * more rights than the container's account, can write only to what is mounted for it, and dies with
 * the node. The mounts also let the account reach folders inside the node's private cache. This
 * blocks.
 */
final class Jail {
  /** The program's working directory, home, and place for temporary files. */
  static final String HOME = "/var/tmp";

  private static final List<String> PROGRAM_FOLDERS =
      List.of("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/containers");

  /** The most that registries and skopeo allow for a manifest or a configuration. */
  private static final int MAX_OUTPUT_BYTES = 4 << 20;

  private static final long POLL_MILLIS = 5;
  private static final int MAX_KILLS = 1000;

  /** Bubblewrap adds this to the number of the signal that has ended its program. */
  private static final int KILLED = 128;

  @SuppressWarnings("ArrayRecordComponent") // A digest needs the exact bytes.
  record Result(int code, byte[] output, String errors) {
    /** Returns the output, or throws with {@code cause} unless the errors show a better one. */
    byte[] outputOr(PullFailure.Kind kind, String cause) throws PullFailure {
      if (code > KILLED) {
        throw new PullFailure(
            PullFailure.Kind.NODE_FAULT, "its node's pull was ended by signal " + (code - KILLED));
      }
      if (code != 0) {
        throw PullFailure.of(errors, kind, cause);
      }
      return output;
    }
  }

  private final @Nullable Account account;
  private final List<String> options = new ArrayList<>();
  private final Map<String, String> env = new TreeMap<>(Map.of("HOME", HOME, "TMPDIR", HOME));
  private byte[] input = new byte[0];

  private Jail(@Nullable Account account) {
    this.account = account;
    add(Programs.named("bwrap"), "--unshare-pid", "--die-with-parent", "--new-session");
    if (account == null) {
      // With an account, setpriv needs root's capabilities, and loses them as it changes the user.
      add("--cap-drop", "ALL");
    }
  }

  /** Shows only the host's programs, so that a link in an archive leads to nothing of value. */
  static Jail withPrograms(@Nullable Account account) {
    // Folders that bubblewrap makes on the way to a mount would be closed to the account.
    Jail jail = new Jail(account).add("--dir", "/etc", "--dir", "/var");
    PROGRAM_FOLDERS.forEach(folder -> jail.add("--ro-bind-try", folder, folder));
    return jail.addSystem();
  }

  /** Shows all of the host's files, since its resolver and certificates may lie anywhere. */
  static Jail withHost(@Nullable Account account) {
    return new Jail(account).add("--ro-bind", "/", "/").addSystem();
  }

  /**
   * Mounts a file or folder at {@code name}, relative to {@link #HOME}. Later mounts lie on top.
   */
  Jail mount(Path source, String name) {
    return add("--bind", source.toString(), Path.of(HOME, name).toString());
  }

  /** Shows a file that only this program can see, and that is never on a disk. */
  Jail secretFile(String path, byte[] content) {
    return input(content).add("--perms", "0444", "--ro-bind-data", "0", path);
  }

  Jail input(byte[] content) {
    input = content;
    return this;
  }

  Jail env(Map<String, String> variables) {
    env.putAll(variables);
    return this;
  }

  /** Lets the node's own user read folders whose modes shut out even their owner. */
  Jail ignoringModes() {
    return add("--cap-add", "CAP_DAC_READ_SEARCH");
  }

  /** Calls {@code watch} every few milliseconds. If that throws, the program is killed. */
  Result run(DiskTask watch, List<String> command) throws IOException {
    List<String> line = new ArrayList<>(options);
    line.addAll(List.of("--chdir", HOME, "--"));
    line.addAll(Account.command(account, command.toArray(String[]::new)));
    ProcessBuilder builder = new ProcessBuilder(line);
    builder.environment().clear();
    builder.environment().putAll(env);
    Process process = builder.start();
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    try (InputStream out = process.getInputStream();
        InputStream err = process.getErrorStream()) {
      feed(process);
      for (boolean ended = false; !ended; ) {
        watch.run();
        ended = process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS);
        drain(out, output);
        drain(err, errors);
      }
      return new Result(process.exitValue(), output.toByteArray(), errors.toString(UTF_8));
    } catch (PullFailure e) {
      throw e.explainedBy(errors.toString(UTF_8));
    } catch (InterruptedException e) {
      process.destroyForcibly();
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the node is stopping");
    } finally {
      kill(process);
    }
  }

  private void feed(Process process) {
    try (OutputStream in = process.getOutputStream()) {
      in.write(input);
    } catch (IOException ended) {
      // The program's own error says more than a broken pipe.
    }
  }

  /** A long output loses its beginning, since the cause of a failure comes last. */
  private static void drain(InputStream pipe, ByteArrayOutputStream kept) throws IOException {
    byte[] fresh = pipe.readNBytes(pipe.available());
    if (kept.size() + fresh.length > MAX_OUTPUT_BYTES) {
      kept.reset();
    }
    kept.write(fresh);
  }

  /**
   * Kills the namespace's first process, and waits for bubblewrap. By then nothing is left that
   * could write to a folder which the caller is about to delete.
   */
  private static void kill(Process bubblewrap) {
    for (int kills = 0; kills < MAX_KILLS && bubblewrap.isAlive(); kills++) {
      bubblewrap.children().forEach(ProcessHandle::destroyForcibly);
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
    }
    bubblewrap.destroyForcibly();
  }

  private Jail addSystem() {
    return add("--dev", "/dev", "--proc", "/proc", "--perms", "0777", "--tmpfs", HOME);
  }

  private Jail add(String... words) {
    options.addAll(List.of(words));
    return this;
  }
}
