#!/usr/bin/perl
# The part of spawner.pl that copies a task's standard output and error to its logs.
use strict;
use warnings;

my $CHUNK_BYTES = 65_536;

# How far a task may print ahead of an attached reader, and how often the supervisor then checks
# whether the reader has caught up.
my $UNREAD_BYTES = 8 * 1024 * 1024;
my $HELD_SECONDS = 0.02;

# The task writes to a pipe and not to the log itself, which ">/dev/stderr" would truncate.
sub output_to {
    my ($path) = @_;
    my %output = ( unwritten => q{}, path => $path, limit => $UNREAD_BYTES );
    pipe $output{outlet}, $output{inlet} or die "cannot make a pipe: $!\n";
    open $output{log}, '>>', $path or die "cannot write $path: $!\n";
    return \%output;
}

# Once the task has ended, two rounds read the last bytes and the end of each pipe. A pipe that is still
# open after that is held by the task's children, so a child of the supervisor goes on copying.
sub copy_the_rest {
    my (@outputs) = @_;
    @outputs = copy( 0, undef, @outputs ) for 1 .. 2;
    note( copier => spawn( sub { @outputs = copy( 1, undef, @outputs ) while @outputs } ) ) if @outputs;
    return;
}

# The pipe of a log that is too far ahead is not read, so the task waits for its reader.
sub copy_at_readers_pace {
    my ( $listener, @outputs ) = @_;
    my ( @held, @free );
    push @{ is_ahead_of_reader($_) ? \@held : \@free }, $_ for @outputs;
    return @held, copy( @held ? $HELD_SECONDS : @free ? 1 : seconds_without_outputs(), $listener, @free );
}

# While a reader is attached, the node keeps the folder readers/APP. The folder holds a link for
# each log, whose target is the offset up to which the reader has printed that log.
sub is_ahead_of_reader {
    my ($output) = @_;
    my $length = ( -s $output->{log} ) || 0;
    return 0 if $length < $output->{limit};
    my ( $root, $app, $name ) = $output->{path} =~ m{\A(.*)/logs/([^./]+)[.]([^/]+)\z}xs or return 0;
    my $printed = -e "$root/readers/$app" ? readlink("$root/readers/$app/$name") // 0 : $length;
    $output->{limit} = $printed + $UNREAD_BYTES;
    return $length >= $output->{limit};
}

# Copies from the pipes to the logs, and returns the outputs that are still open. On a full disk a
# pipe is not read, so the task waits for room. A connection to the listener, if there is one, ends the wait.
sub copy {
    my ( $seconds, $listener, @outputs ) = @_;
    my %ready = map { $_ => 1 }
      readable( $seconds, $listener // (), map { $_->{outlet} } grep { !length $_->{unwritten} } @outputs );
    for my $output (@outputs) {
        if ( $ready{ $output->{outlet} } ) {
            $output->{ended} = !sysread $output->{outlet}, $output->{unwritten}, $CHUNK_BYTES;
        }
        next if !length $output->{unwritten};
        substr $output->{unwritten}, 0, syswrite( $output->{log}, $output->{unwritten} ) // 0, q{};
        note( gap => 1 ) if length $output->{unwritten} && !$output->{met_full_disk}++;
    }
    return grep { !$_->{ended} } @outputs;
}

1;
