#!/bin/sh
# wheel.sh PYTHON BUILD: makes BUILD/wheel/*.whl from a finished build, on Debian or Ubuntu.
# auditwheel copies in the libraries that it needs, and their licences go with them.
set -eu
python=$1 build=$(realpath "$2")
tools=$build/wheel-tools licences=$build/wheel-licences
[ -x "$tools/bin/auditwheel" ] || { "$python" -m venv "$tools" && "$tools/bin/pip" -q install auditwheel patchelf; }
libraries=$build/wheel-libraries
rm -rf "$licences" "$libraries" "$build/wheel" "$build/wheel-plain"
mkdir "$licences" "$libraries"

# tiff_stub.c says why libtiff is given another library in place of libjbig.
tiff=$(ldd "$build/stochsim" | awk '$1 ~ /^libtiff\./ { print $3 }')
if [ -n "$tiff" ] && ldd "$tiff" | grep -q libjbig; then
    # CC may be several words, such as `ccache gcc`.
    ${CC:-cc} -shared -fPIC -Wl,-soname,libtiffstub.so apps/python/tiff_stub.c -o "$libraries/libtiffstub.so"
    cp LICENSE "$licences/libtiffstub.txt"
    cp "$tiff" "$libraries"
    "$tools/bin/patchelf" --replace-needed libjbig.so.0 libtiffstub.so "$libraries/$(basename "$tiff")"
fi

# The last three are headers, compiled in.
for file in $(ldd "$build/stochsim" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|pthread|jbig)\./ { print $1 }') \
    stb_image.h Random123/philox.h xxhash.h; do
    package=$(dpkg -S "*/$file" | grep -v 'cross\|^lib32' | head -1 | cut -d: -f1)
    cp "/usr/share/doc/$package/copyright" "$licences/$package.txt"
    dpkg-query -W -f '${Package} ${Version}, from the source package ${source:Package}\n' "$package" >>"$licences/SOURCES"
done
grep -oh '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$licences"/*.txt | sort -u | xargs cp -t "$licences"

STOCHSIM_BUILD=$build STOCHSIM_LICENCES=$licences "$tools/bin/pip" -q wheel --no-deps -w "$build/wheel-plain" .
LD_LIBRARY_PATH=$libraries PATH=$tools/bin:$PATH auditwheel repair -w "$build/wheel" "$build"/wheel-plain/*.whl 2>"$build/auditwheel.log" ||
    { cat "$build/auditwheel.log" && exit 1; }
ls "$build"/wheel/*.whl
