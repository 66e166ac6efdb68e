package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.weft.journal.storage.Folder;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.DataCipher;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A simulated disk. When its host crashes, it keeps only a random part of what was not synced. */
final class LossyFolder implements Folder {
  private static final class Content {
    byte[] bytes = new byte[4096];
    int length;
    int synced;
  }

  /** Encryption would double the time of a run, and its salts would not follow the seed. */
  private static final class NoCipher implements DataCipher {
    @Override
    public byte[] encrypt(byte[] plain) {
      return plain;
    }

    @Override
    public long encrypt(InputStream plain, OutputStream out) throws IOException {
      return plain.transferTo(out);
    }

    @Override
    public InputStream decrypt(InputStream encrypted) {
      return encrypted;
    }
  }

  private final Map<String, Content> files = new TreeMap<>();
  private final Host host;
  private int stepsUntilCrash = -1;
  private boolean poweredOff;

  LossyFolder(Host host) {
    this.host = host;
  }

  /**
   * Crashes the host just before a sync or rename, after {@code step} more of them have succeeded.
   * -1 cancels the crash.
   */
  void crashInStep(int step) {
    stepsUntilCrash = step;
  }

  /**
   * Loses part of what was not synced. Whatever the crashed process still writes in its current
   * task is ignored.
   */
  void powerOff() {
    poweredOff = true;
    stepsUntilCrash = -1;
    for (Content file : files.values()) {
      file.length = file.synced + host.time.random().nextInt(file.length - file.synced + 1);
      file.synced = file.length;
    }
  }

  void powerOn() {
    poweredOff = false;
  }

  void wipe() {
    files.clear();
  }

  /** Flips a bit in the journal's first frame. */
  void corrupt() {
    requireNonNull(files.get("journal")).bytes[26] ^= 1;
  }

  @Override
  public String describe(String file) {
    return host + ":" + file;
  }

  @Override
  public DataCipher cipher(ClusterKey key) {
    return new NoCipher();
  }

  @Override
  public boolean has(String file) {
    return files.containsKey(file);
  }

  @Override
  public List<String> list() {
    return List.copyOf(files.keySet());
  }

  @Override
  public void delete(String file) {
    if (!poweredOff) {
      files.remove(file);
    }
  }

  @Override
  public InputStream read(String file) {
    Content content = requireNonNull(files.get(file));
    return new ByteArrayInputStream(content.bytes, 0, content.length);
  }

  @Override
  public Output append(String file, long keptBytes) {
    Content content =
        poweredOff ? new Content() : files.computeIfAbsent(file, created -> new Content());
    content.length = (int) Math.min(content.length, keptBytes);
    content.synced = Math.min(content.synced, content.length);
    return new Output() {
      @Override
      public void write(byte[] bytes) {
        if (!poweredOff) {
          if (content.length + bytes.length > content.bytes.length) {
            content.bytes = Arrays.copyOf(content.bytes, 2 * (content.length + bytes.length));
          }
          System.arraycopy(bytes, 0, content.bytes, content.length, bytes.length);
          content.length += bytes.length;
        }
      }

      @Override
      public void overwrite(long offset, byte[] bytes) {
        if (!poweredOff) {
          System.arraycopy(bytes, 0, content.bytes, (int) offset, bytes.length);
        }
      }

      @Override
      public void sync() {
        if (survivesStep() && !host.world.flaws().contains(Flaw.NO_FSYNC)) {
          content.synced = content.length;
        }
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public void rename(String from, String to) {
    if (survivesStep()) {
      files.put(to, requireNonNull(files.remove(from)));
    }
  }

  private boolean survivesStep() {
    if (stepsUntilCrash >= 0 && stepsUntilCrash-- == 0) {
      host.crash();
    }
    return !poweredOff;
  }
}
