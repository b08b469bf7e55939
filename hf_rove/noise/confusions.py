"""Tables of confusable characters: keyboards, OCR and look-alikes."""

from .rules import Rewrites

# The three rows of letter keys.
LAYOUTS = {
    "qwerty": ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    "azerty": ("azertyuiop", "qsdfghjklmù", "wxcvbn"),
    "qwertz": ("qwertzuiopü", "asdfghjklöä", "yxcvbnm"),
    "russian": ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
    "turkish_q": ("qwertyuıopğü", "asdfghjklşi", "zxcvbnmöç"),
}
_ROW_SHIFTS = (0.0, 0.25, 0.75)  # in key widths

# Model-written from general knowledge of OCR engines, and fitted on no data. Each entry is what
# is printed, then what it may be read as, the likeliest first.
_OCR = """
a:o,e,s,u,n,ci,2 b:h,6,lo,o c:e,o,r,( d:cl,a,ol,o e:c,o,a,s,é f:t,l,r,i g:q,9,y,a,8 h:b,n,li,k
i:l,1,t,j,r,í,! j:i,l,] k:h,lc,x,lt l:1,i,I,t,|,! m:rn,n,in,nn,ni n:m,u,r,h,ri,a,ii o:0,c,e,a,u
p:o,q,n,b q:g,9,a,o r:t,n,i,f,c s:5,a,e,z,S,8 t:l,f,i,r,1,c u:n,v,o,a,ii,li v:y,u,r,w w:vv,v,u,W
x:k,z,X y:v,g,j,u z:2,s,x,Z rn:m in:m,h ni:m ri:n,h cl:d li:h,b,u ii:u,n vv:w fi:h,f,6 fl:f,H
ll:U,H,11,l tt:u,n,t ti:u,h rt:n rr:n,m il:d,u ff:f,H
A:4,R,H B:8,E,R,3 C:G,O,c,( D:O,0,B E:F,B,L F:E,P,T G:C,6,O H:N,II,B,M I:l,1,T,|,i J:I,1,]
K:X,R,k L:I,E,l M:N,H,W N:M,H,W O:0,Q,D,C,o P:F,R,p Q:O,0,G R:B,K,P S:5,8,s,$ T:I,7,Y,1
U:V,O,u V:Y,U,v W:VV,V,w X:K,x Y:V,T Z:2,7,z
а:о,я,з б:6,о в:з,ь,н г:т,r д:л,ц е:с,ё,о ж:х,к з:э,3,в и:н,п,й й:и к:х,н л:п,д м:и,н н:и,п
о:0,с,е п:н,л,и с:е,о т:г,ш у:ч,ц х:к,ж ц:п,щ ч:4,у ш:щ,пі щ:ш ъ:ь ы:ьі,ь ь:ъ,в э:з ю:іо,о я:л,а
В:8,Б З:3,Э И:Н,Й Н:И,П О:0,С П:Л,Н С:О,Е
"""
# Each group is drawn alike in most fonts: Latin first, then Cyrillic and Greek.
_LOOKALIKES = """
aаα cсϲ dԁ eе hһ iіι jј kкκ nпη oоο pрρ qԛ rг sѕ uυ vν wԝω xхχ yуγ
AАΑ BВΒ CС EЕΕ HНΗ IІΙ JЈ KКΚ MМΜ NΝ OОΟ PРΡ SЅ TТΤ XХΧ YУΥ ZΖ
"""


def keyboard(*layouts: str) -> Rewrites:
    """Each letter becomes one of the letters whose keys touch its own, all letters as often."""
    weights = {}
    for layout in layouts:
        keys = {
            letter: (y, x + _ROW_SHIFTS[y])
            for y, row in enumerate(LAYOUTS[layout])
            for x, letter in enumerate(row)
        }
        for letter, (y, x) in keys.items():
            near = [k for k, (v, u) in keys.items() if abs(v - y) <= 1 and 0 < abs(u - x) <= 1]
            weights.update({(letter, other): 1 / len(near) for other in near})
    return Rewrites(weights)


def ocr() -> Rewrites:
    entries = (entry.split(":") for entry in _OCR.split())
    weights = {
        (printed, read): 1 / rank
        for printed, readings in entries
        for rank, read in enumerate(readings.split(","), 1)
    }
    return Rewrites(weights, cased=True)


def lookalikes() -> Rewrites:
    weights = {
        (letter, twin): 1 / (len(group) - 1)
        for group in _LOOKALIKES.split()
        for letter in group
        for twin in group.replace(letter, "")
    }
    return Rewrites(weights, cased=True)
