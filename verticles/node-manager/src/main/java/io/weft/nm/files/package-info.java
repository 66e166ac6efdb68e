/**
 * Fetches and caches the files that containers start with, uploads the files that they leave, and
 * keeps the disk from filling. Begin with {@link io.weft.nm.files.Localizer}, and then {@link
 * io.weft.nm.files.OutputUploader}.
 */
@NullMarked
package io.weft.nm.files;

import org.jspecify.annotations.NullMarked;
