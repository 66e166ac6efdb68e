/**
 * What commands share in reading their arguments: picocli mixins, converters and default names.
 * Begin with {@link io.weft.cli.options.Subcommand}, which every command implements.
 */
@NullMarked
package io.weft.cli.options;

import org.jspecify.annotations.NullMarked;
